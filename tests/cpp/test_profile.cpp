// The public interface, without Python.
#include <doctest/doctest.h>

#include "pdfreweight/pdfreweight.hpp"

using namespace pdfreweight;

namespace {

Dataset build_one_point_dataset(double sigma) {
  Errors errors;
  errors.uncorrelated = Vector::Constant(1, sigma);
  return {"point", Vector::Constant(1, 11), Eigen::Vector3d(10, 12, 8), errors};
}

const Prior prior(MemberLayout("hessian", 3), {Vector::Constant(1, 4), {}});

}  // namespace

TEST_CASE("profile of one point matches the analytic solution") {
  // chi2 = 4 w^2 + (2 w - 1)^2
  const ProfileResult result = profile(prior, {build_one_point_dataset(1)});
  CHECK(std::abs(result.w[0] - 0.25) < 1e-14);
  CHECK(std::abs(result.penalty - 0.25) < 1e-14);
  CHECK(std::abs(result.chi2_after - 0.25) < 1e-14);
  const Uncertainty after =
      uncertainty(result.mixing.layout, result.mixing.apply(Matrix(Eigen::Vector3d(10, 12, 8))));
  CHECK(std::abs(after.central[0] - 10.5) < 1e-13);
  CHECK(std::abs(after.symmetric[0] - std::sqrt(2.0)) < 1e-13);
  CHECK(result.verdict.trust == Trust::reliable);
}

TEST_CASE("failures throw InputError or ConvergenceError") {
  CHECK_THROWS_AS(build_one_point_dataset(-1), InputError);
  CHECK_THROWS_AS(PDFSet("no/such/set"), InputError);
  CHECK_THROWS_AS(profile(prior, {build_one_point_dataset(1)}, {{}, {}, 0}), ConvergenceError);
}
