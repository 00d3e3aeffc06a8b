// The symmetry check of a covariance, and the check for points that occur in two data sets.
#include <cmath>

#include "helpers.hpp"
#include "pdfreweight/pdfreweight.hpp"

using namespace pdfreweight;

namespace {

const Prior hessian_prior(MemberLayout("hessian", 3), {Vector::Constant(1, 4), {}});
const Prior replica_prior(MemberLayout("replicas", 3), {});

/// The points `first` to `first + count - 1` of one table. Each value is `residual` above its prediction.
Dataset build_dataset(const std::string& name, Index first, Index count, const std::string& origin = "",
                      double uncertainty = 1, double residual = 0.5) {
  const Vector central = Vector::LinSpaced(count, double(first), double(first + count - 1));
  Errors errors;
  errors.uncorrelated = Vector::Constant(count, uncertainty);
  const Matrix predictions = central.transpose().replicate(3, 1).colwise() + Eigen::Vector3d(0, 0.25, -0.125);
  return {name, central.array() + residual, predictions, errors, 1, {}, origin};
}

void validate_pair(const Dataset& first, const Dataset& second) { DataChi2({first, second}); }

}  // namespace

TEST_CASE("find_asymmetry scales its threshold with the diagonal") {
  Matrix matrix = Eigen::Vector2d(4, 100).asDiagonal();
  matrix(1, 0) = 3.9e-4;
  CHECK(!find_asymmetry(matrix));
  CHECK_NOTHROW(directions_of(matrix));
  matrix(1, 0) = 4.1e-4;
  CHECK(find_asymmetry(matrix) == std::pair<Index, Index>(0, 1));
  CHECK_INPUT_ERROR(directions_of(matrix), "not symmetric");
  CHECK_INPUT_ERROR(Dataset("", Vector::Ones(2), Matrix::Ones(3, 2), {{}, {}, matrix, {}, {}}),
                    "not symmetric");
  CHECK_INPUT_ERROR(find_asymmetry(Matrix::Zero(2, 3)), "must be square");
}

TEST_CASE("find_asymmetry returns the first entry in row-major order") {
  Matrix matrix = Matrix::Identity(700, 700);
  matrix(699, 698) = NAN;
  CHECK(find_asymmetry(matrix, {2, {}}) == std::pair<Index, Index>(698, 699));
  matrix(41, 50) = matrix(690, 40) = 0.1;
  CHECK(find_asymmetry(matrix, {2, {}}) == std::pair<Index, Index>(40, 690));
}

TEST_CASE("every function of several data sets rejects duplicated points") {
  const std::vector<Dataset> datasets{build_dataset("a", 0, 4), build_dataset("b", 0, 4)};
  const char* expected_text = "a and b have 4 of their points in common, which would count twice";
  for (const Prior& prior : {hessian_prior, replica_prior}) {
    const ProfileResult result = profile(prior, {datasets[0], build_dataset("b", 4, 4)});
    CHECK_INPUT_ERROR(profile(prior, datasets), expected_text);
    CHECK_INPUT_ERROR(reweight(prior, datasets), expected_text);
    CHECK_INPUT_ERROR(ProfiledChi2(prior, datasets), expected_text);
    CHECK_INPUT_ERROR(tensions(prior, datasets), expected_text);
    CHECK_INPUT_ERROR(partial_fits(prior, datasets, {}), expected_text);
    CHECK_INPUT_ERROR(point_impacts(prior, datasets, result), expected_text);
    CHECK_INPUT_ERROR(lagrange_scan(prior, datasets, result, Eigen::Vector3d(1, 2, 0), Vector::Ones(1)),
                      expected_text);
  }
  CHECK_INPUT_ERROR(validate_pair(datasets[0], datasets[1]), "`weight`");
}

TEST_CASE("overlap is rejected above half of the smaller data set") {
  CHECK_NOTHROW(validate_pair(build_dataset("a", 0, 5000), build_dataset("b", 4998, 4)));
  CHECK_INPUT_ERROR(validate_pair(build_dataset("a", 0, 5000), build_dataset("b", 4997, 4)), "have 3 of");
}

TEST_CASE("one shared point is rejected for the same origin") {
  const Dataset first = build_dataset("a", 0, 4, "table.csv");
  CHECK_INPUT_ERROR(validate_pair(first, build_dataset("b", 3, 4, "table.csv")), "have 1 of");
  CHECK_NOTHROW(validate_pair(first, build_dataset("b", 3, 4, "other.csv")));
  CHECK_NOTHROW(validate_pair(first, build_dataset("b", 4, 4, "table.csv")));
  CHECK(with_uncertainty(first, hessian_prior, Vector()).origin() == "table.csv");
}

TEST_CASE("points are compared by value, total uncertainty and central prediction") {
  const Dataset data = build_dataset("a", 0, 4, "", 5);
  CHECK_NOTHROW(validate_pair(data, build_dataset("b", 0, 4, "", 4)));
  CHECK_NOTHROW(validate_pair(data, build_dataset("b", 0, 4, "", 5, 0.75)));
  CHECK_NOTHROW(validate_pair(data, data.with_predictions(Matrix::Constant(3, 4, -1))));
  const Errors same_total{
      Vector::Constant(4, 4), Matrix::Constant(4, 1, 2), 5 * Matrix::Identity(4, 4), {}, {}};
  CHECK_INPUT_ERROR(validate_pair(data, {"b", data.values(), data.predictions(), same_total}), "have 4 of");
}

TEST_CASE("Asimov pseudodata may be duplicated") {
  const Dataset pseudodata = build_dataset("a", 0, 4, "table.csv", 1, 0);
  CHECK_NOTHROW(profile(hessian_prior, {pseudodata, pseudodata}));
  CHECK_NOTHROW(reweight(replica_prior, {pseudodata, pseudodata}));
}

TEST_CASE("the blocks of a data set must cover its points and systematics") {
  const auto build_from_blocks = [](std::vector<ErrorBlock> blocks) {
    return Dataset("", Vector::Zero(3), Matrix::Ones(3, 3),
                   {Vector::Ones(3), {}, {}, {"a", "b"}, {}, false, blocks});
  };
  const ErrorBlock first{1, Matrix::Ones(1, 1), {0}, {}}, second{2, Matrix::Ones(2, 1), {1}, {}};
  CHECK(DataChi2({build_from_blocks({first, second})})(Matrix::Ones(1, 3))[0] ==
        doctest::Approx(1. / 2 + 2. / 3));
  CHECK_INPUT_ERROR(build_from_blocks({second}), "its blocks have 2");
  CHECK_INPUT_ERROR(build_from_blocks({first, first, first}), "source 1 is in no block");
  CHECK_INPUT_ERROR(build_from_blocks({first, {2, Matrix::Ones(2, 1), {2}, {}}}), "ascending indices");
  CHECK_INPUT_ERROR(build_from_blocks({first, {2, Matrix::Ones(2, 2), {1}, {}}}), "a source for each column");
  CHECK_INPUT_ERROR(build_from_blocks({first, {2, Matrix::Ones(1, 1), {1}, {}}}), "from its point 1");
}
