#include "pdfreweight/dataset.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <string_view>

#include "members/checks.hpp"
#include "numerics/kernels.hpp"
#include "numerics/parallel.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

constexpr double read_nanoseconds = 0.4;  // to read one double from main memory

/// False if a value is not finite, or if the sum overflows.
bool has_finite_sum(const Vector& values) { return std::isfinite(values.sum()); }

Vector compute_squared_row_norms(const SharedMatrix& matrix, const Execution& execution) {
  Vector norms(matrix.rows());
  parallel_for_ranges(matrix.rows(), 1 + 65536 / (1 + matrix.cols()),
                      read_nanoseconds * double(matrix.cols()), execution, "", [&](Index first, Index count) {
                        get_kernels().compute_squared_norms(matrix.row(first), matrix.view().outerStride(),
                                                            count, matrix.cols(), norms.data() + first);
                      });
  return norms;
}

}  // namespace

std::optional<std::pair<Index, Index>> find_asymmetry(const MatrixView& matrix, const Execution& execution) {
  const Index n = matrix.rows();
  if (matrix.cols() != n)
    throw_input_error("the matrix has the shape (", n, ", ", matrix.cols(), "); it must be square");
  const Vector thresholds = std::sqrt(2e-5) * matrix.diagonal().cwiseAbs().cwiseSqrt();
  const auto is_symmetric_at = [&](Index i, Index j) {
    return std::abs(matrix(i, j) - matrix(j, i)) <= thresholds[i] * thresholds[j];
  };

  std::atomic<bool> has_asymmetry{false};
  constexpr Index tile = 32;
  parallel_for_ranges(n, tile, 2 * read_nanoseconds * double(n), execution, "", [&](Index top, Index height) {
    for (Index j = top; j < n; ++j) {
      // Reading down a column defeats the hardware prefetcher.
      const double* next_row = matrix.row(std::min(j + 16, n - 1)).data() + top;
      for (Index i = 0; i < height; i += 8) __builtin_prefetch(next_row + i);
      for (Index i = top; i < top + height; ++i) {
        if (!is_symmetric_at(i, j)) return has_asymmetry.store(true);
      }
    }
  });
  // The tiled pass is not in row-major order, so a second one locates the entry.
  for (Index i = 0; has_asymmetry && i < n; ++i) {
    for (Index j = i; j < n; ++j) {
      if (!is_symmetric_at(i, j)) return std::pair(i, j);
    }
  }
  return std::nullopt;
}

Dataset::Dataset(std::string name, Vector values, SharedMatrix predictions, Errors errors, double weight,
                 const Execution& execution, std::string origin)
    : predictions_(std::move(predictions)), weight_(weight) {
  const auto data = std::make_shared<Measurement>(
      Measurement{std::move(name), std::move(origin), std::move(values), std::move(errors), {}});
  data_ = data;
  if (n_points() == 0) throw_input_error(label(), " has no points");
  if (!has_finite_sum(data_->values)) {
    check_finite(Eigen::Map<const Matrix>(data_->values.data(), n_points(), 1), label() + ": values", "point",
                 "");
  }
  check_weight();
  check_predictions(execution);
  check_errors(*data, execution);
}

void Dataset::check_errors(Measurement& data, const Execution& execution) const {
  if (data.errors.blocks.empty()) {
    check_systematics(data, execution);
    check_covariance(execution);
    if (!data.errors.covariance.empty()) data.matrix_variance = data.errors.covariance.view().diagonal();
    check_uncorrelated(data.errors.uncorrelated);
  } else {
    build_blocks(data, execution);
  }
  data.n_data = data.errors.uncorrelated.array().isFinite().count();
}

double Dataset::compute_variance(Index point) const {
  const double uncorrelated = data_->errors.uncorrelated[point];
  return uncorrelated * uncorrelated + data_->correlated_variance[point] +
         (data_->matrix_variance.size() == 0 ? 0 : data_->matrix_variance[point]);
}

Dataset Dataset::with_predictions(SharedMatrix predictions) const {
  Dataset copy = *this;
  copy.predictions_ = std::move(predictions);
  copy.check_predictions({1, {}});
  return copy;
}

Dataset Dataset::with_weight(double weight) const {
  Dataset copy = *this;
  copy.weight_ = weight;
  copy.check_weight();
  return copy;
}

void Dataset::check_weight() const {
  if (!(weight_ > 0 && std::isfinite(weight_))) {
    throw_input_error(label(), " has the weight ", weight_, "; a weight must be positive and finite");
  }
}

std::string Dataset::label() const {
  const std::string whole = data_->name.empty() ? "the data set" : "data set '" + data_->name + "'";
  return data_->first_point ? format_message(whole, " (counting from its point ", *data_->first_point, ")")
                            : whole;
}

void Dataset::check_predictions(const Execution& execution) const {
  if (predictions_.cols() != n_points() || predictions_.rows() == 0) {
    throw_input_error(
        label(), " has ", n_points(), " points, but its predictions have ", predictions_.rows(),
        " members and ", predictions_.cols(), " points; ",
        predictions_.rows() == n_points()
            ? "they look transposed: an array is (members, points), and a table has a row for each point"
            : "give a prediction for each point");
  }
  if (!has_finite_sum(compute_squared_row_norms(predictions_, execution))) {
    check_finite(predictions_.view(), label() + ": predictions");
  }
}

void Dataset::check_systematics(Measurement& data, const Execution& execution) const {
  SharedMatrix& correlated = data.errors.correlated;
  if (correlated.cols() == 0) correlated = Matrix(n_points(), 0);
  if (correlated.rows() != n_points()) {
    throw_input_error(label(), " has ", n_points(), " points, but its correlated errors have the shape (",
                      correlated.rows(), ", ", correlated.cols(), "); ",
                      correlated.cols() == n_points() ? "they look transposed: " : "",
                      "they must be (points, sources)");
  }
  data.correlated_variance = compute_squared_row_norms(correlated, execution);
  if (!has_finite_sum(data.correlated_variance))
    check_finite(correlated.view(), label() + ": correlated", "point", "source");
  check_source_lists(data.errors, correlated.cols());
}

void Dataset::check_source_lists(Errors& errors, Index source_count) const {
  const auto resize_or_check = [&](auto& list, std::string_view field_name) {
    if (list.empty()) list.resize(source_count);
    if (Index(list.size()) == source_count) return;
    throw_input_error(label(), " has ", source_count, " correlated sources but ", list.size(), " entries in ",
                      field_name);
  };
  resize_or_check(errors.source_names, "source_names");
  resize_or_check(errors.multiplicative, "multiplicative");

  std::vector<std::string_view> names;
  for (const std::string& name : data_->errors.source_names) {
    if (!name.empty()) names.push_back(name);
  }
  std::sort(names.begin(), names.end());
  if (const auto duplicate = std::adjacent_find(names.begin(), names.end()); duplicate != names.end()) {
    throw_input_error(label(), " has two correlated sources named '", *duplicate,
                      "'; rename one, or sum them if they are identical");
  }
}

void Dataset::check_covariance(const Execution& execution) const {
  const auto covariance = data_->errors.covariance.view();
  const Index n = n_points();
  if (covariance.size() == 0) return;
  if (covariance.rows() != n || covariance.cols() != n) {
    throw_input_error(label(), " has ", n, " points, but its covariance has the shape (", covariance.rows(),
                      ", ", covariance.cols(), ")");
  }
  for (Index i = 0; i < n; ++i) {
    if (covariance(i, i) < 0)
      throw_input_error(label(), ": the covariance gives point ", i, " a negative variance");
  }
  if (const auto asymmetry = find_asymmetry(covariance, execution)) {
    const auto [i, j] = *asymmetry;
    check_finite(covariance, label() + ": the covariance", "row", "column");
    throw_input_error(label(), ": the covariance is not symmetric: entry (", i, ", ", j, ") is ",
                      covariance(i, j), " but (", j, ", ", i, ") is ", covariance(j, i),
                      "; fill in both triangles");
  }
}

void Dataset::check_uncorrelated(Vector& uncorrelated) const {
  const bool has_covariance = !data_->errors.covariance.empty();
  if (uncorrelated.size() == 0) {
    if (!has_covariance && n_sources() == 0)
      throw_input_error(label(), " has no errors; give uncorrelated, correlated or covariance");
    uncorrelated.setZero(n_points());
  }
  if (uncorrelated.size() != n_points()) {
    throw_input_error(label(), " has ", n_points(), " points but ", uncorrelated.size(),
                      " uncorrelated errors");
  }
  for (Index i = 0; i < n_points(); ++i) {
    const double uncertainty = uncorrelated[i];
    if (uncertainty > 0) continue;
    const bool has_other_variance =
        data_->correlated_variance[i] > 0 || (has_covariance && data_->errors.covariance.row(i)[i] > 0);
    if (uncertainty == 0 && has_other_variance) continue;
    throw_input_error(
        label(), ": point ", i, " (counting from 0) has ",
        uncertainty == 0 ? "an error of zero" : format_message("the uncorrelated error ", uncertainty),
        "; give it a positive error or leave it out");
  }
}

}  // namespace pdfreweight
