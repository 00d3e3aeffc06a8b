#include <cmath>

#include "helpers.hpp"
#include "pdfreweight/reweight.hpp"

using namespace pdfreweight;

namespace {

const Prior hessian_prior(MemberLayout("hessian", 5), {Eigen::Vector4d(4, 4, 9, 9), {}});
const Prior replica_prior(MemberLayout("replicas", 5), {});

Dataset build_dataset() {
  Errors errors;
  errors.uncorrelated = Vector::Ones(6);
  return {"data", Vector::Random(6), Matrix::Random(5, 6), errors};
}

void check_identical_statistics(const WeightedReplicas& restored, const WeightedReplicas& original) {
  const Matrix observable = Matrix::Random(5, 3);
  CHECK(restored.accumulator.state() == original.accumulator.state());
  CHECK(restored.statistics(observable, true).state() == original.statistics(observable, true).state());
}

}  // namespace

TEST_CASE("stored replicas are restored from replica_chi2") {
  const ReweightResult result = reweight(replica_prior, {build_dataset()});
  CHECK(result.chi2_factor.size() == 0);
  check_identical_statistics(
      weight_stored_replicas(replica_prior, result.accumulator.rule(), result.replica_chi2), result);
}

TEST_CASE("drawn replicas are restored from chi2_factor with any thread count") {
  for (const bool asymmetric : {false, true}) {
    ReweightOptions options;
    options.n_replicas = 40000;
    options.draw = {7, asymmetric};
    const ReweightResult result = reweight(hessian_prior, {build_dataset()}, options, {2, {}});
    CHECK(result.chi2_factor.cols() == (asymmetric ? 5 : 3));
    check_identical_statistics(weight_drawn_replicas(hessian_prior, result.accumulator.rule(),
                                                     result.chi2_factor, 40000, options.draw, {1, {}}),
                               result);
  }
}

TEST_CASE("weight_stored_replicas rejects invalid input") {
  CHECK_INPUT_ERROR(weight_stored_replicas(hessian_prior, {}, Vector::Ones(4)), "needs a replica set");
  CHECK_INPUT_ERROR(weight_stored_replicas(replica_prior, {}, Vector::Ones(3)), "has 3 values");
  CHECK_INPUT_ERROR(weight_stored_replicas(replica_prior, {}, Vector::Constant(4, NAN)), "NaN");
  CHECK_INPUT_ERROR(
      weight_stored_replicas(replica_prior, {WeightFormula::chi_squared, 6, 1}, -Vector::Ones(4)),
      "`weights=gk`");
}

TEST_CASE("weight_drawn_replicas rejects invalid input") {
  const Matrix identity = Matrix::Identity(3, 3);
  CHECK_INPUT_ERROR(weight_drawn_replicas(replica_prior, {}, identity, 10, {}), "needs a Hessian set");
  CHECK_INPUT_ERROR(weight_drawn_replicas(hessian_prior, {}, identity, 1, {}), "at least 2");
  CHECK_INPUT_ERROR(weight_drawn_replicas(hessian_prior, {}, identity, 10, {0, true}), "5 columns");
  CHECK_INPUT_ERROR(weight_drawn_replicas(hessian_prior, {}, Matrix::Identity(4, 3), 10, {}), "shape (4, 3)");
  CHECK_INPUT_ERROR(weight_drawn_replicas(hessian_prior, {}, Matrix::Ones(3, 3), 10, {}), "triangular");
  CHECK_INPUT_ERROR(weight_drawn_replicas(hessian_prior, {}, Matrix(NAN * identity), 10, {}), "NaN");
  CHECK_INPUT_ERROR(weight_drawn_replicas(hessian_prior, {}, Matrix(1e150 * identity), 10, {}), "overflows");
}

TEST_CASE("external replica_chi2 sets the weights and may be negative for Giele-Keller weights") {
  ReweightOptions options;
  options.replica_chi2 = Eigen::Vector4d(-3, -1, 0, 2);
  const ReweightResult result = reweight(replica_prior, {build_dataset()}, options);
  const Vector unnormalised_weights = (-options.replica_chi2 / 2).array().exp();
  const Vector expected_weights = unnormalised_weights / unnormalised_weights.mean();
  CHECK(result.replica_chi2 == options.replica_chi2);
  CHECK((result.weights - expected_weights).norm() < 1e-14);

  const Matrix observable = Matrix::Random(5, 1);
  const double expected_mean = expected_weights.dot(observable.col(0).tail(4)) / 4;
  CHECK(std::abs(result.statistics(observable, false).mean().value(0, 0) - expected_mean) < 1e-14);
}

TEST_CASE("external replica_chi2 needs a replica set and positive values for chi-squared weights") {
  ReweightOptions options;
  options.formula = WeightFormula::chi_squared;
  options.replica_chi2 = Eigen::Vector4d(1, 2, 3, 4);
  CHECK_NOTHROW(reweight(replica_prior, {build_dataset()}, options));
  CHECK_INPUT_ERROR(reweight(hessian_prior, {build_dataset()}, options), "needs a replica set");
  options.replica_chi2[2] = 0;
  CHECK_INPUT_ERROR(reweight(replica_prior, {build_dataset()}, options), "`weights=gk`");
}
