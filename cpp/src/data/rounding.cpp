#include "data/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "numerics/dense.hpp"

namespace pdfreweight {
namespace {

constexpr Index rounding_sample_size = 64;

double get_leading_power_of_ten(double x) {
  return std::pow(10, std::floor(std::log10(std::abs(x)) + 1e-12));
}

/// Describes both a fixed number of significant digits and a fixed number of decimals.
struct DecimalPrecision {
  double relative_step = 1, min_step = HUGE_VAL;

  /// The spacing of the representable numbers around x. A zero is exact.
  double get_step(double x) const {
    return x == 0 ? 0 : std::max(min_step, relative_step * get_leading_power_of_ten(x));
  }
};

std::optional<DecimalPrecision> infer_precision(const std::vector<double>& numbers) {
  DecimalPrecision precision;
  for (const double x : numbers) {
    if (x == 0) continue;
    const double power = get_leading_power_of_ten(x), mantissa = std::abs(x) / power;
    double multiplier = 1;
    while (!(std::abs(std::remainder(mantissa * multiplier, 1)) < 1e-13 * multiplier)) {
      if ((multiplier *= 10) > 1e6) return std::nullopt;
    }
    precision.relative_step = std::min(precision.relative_step, 1 / multiplier);
    precision.min_step = std::min(precision.min_step, power / multiplier);
  }
  return precision;
}

/// Samples the diagonal, the entries next to it and the border of a symmetric matrix.
template <class Entry>
std::vector<double> sample_entries(Index n, const Entry& get_entry) {
  std::vector<double> sample;
  for (Index i = 0; i < n; i += 1 + n / rounding_sample_size) {
    for (const Index j : {i, std::min(i + 1, n - 1), Index(0), n - 1}) sample.push_back(get_entry(i, j));
  }
  return sample;
}

double compute_correlation(const MatrixView& covariance, const Vector& errors, Index i, Index j) {
  return covariance(i, j) == 0 ? 0 : covariance(i, j) / (errors[i] * errors[j]);
}

/// The precision of the correlations if the matrix was computed from those, and otherwise of its entries.
struct MatrixPrecision {
  std::optional<DecimalPrecision> precision;
  bool is_of_correlations;
};

MatrixPrecision infer_matrix_precision(const MatrixView& covariance) {
  const Index n = covariance.rows();
  const Vector errors = covariance.diagonal().cwiseSqrt();
  const auto correlation_precision = infer_precision(
      sample_entries(n, [&](Index i, Index j) { return compute_correlation(covariance, errors, i, j); }));
  if (correlation_precision) return {correlation_precision, true};
  return {infer_precision(sample_entries(n, covariance)), false};
}

/// For each row u of `modes`, the variance of u^T covariance u from independent rounding errors of the
/// entries, or of the correlations if the matrix was computed from those.
Vector compute_matrix_rounding_variance(const MatrixView& covariance, const MatrixView& modes) {
  const Index n = covariance.rows();
  const Vector errors = covariance.diagonal().cwiseSqrt();
  const MatrixPrecision inferred = infer_matrix_precision(covariance);
  const std::optional<DecimalPrecision>& precision = inferred.precision;
  Vector variance = Vector::Zero(modes.rows());
  if (!precision) return variance;

  const auto get_step = [&](Index i, Index j) {
    if (!inferred.is_of_correlations) return precision->get_step(covariance(i, j));
    // Trailing zeros are not visible, and correlations are printed with at least two decimals.
    const double step = std::min(0.01, precision->get_step(compute_correlation(covariance, errors, i, j)));
    return i == j ? 0 : step * errors[i] * errors[j];
  };
  const Matrix squares = modes.cwiseAbs2();
  Vector steps(n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) steps[j] = (j < i ? 2 : 1) * get_step(i, j);
    variance += multiply_vector(squares.leftCols(i + 1), steps.head(i + 1).cwiseAbs2() / 12)
                    .cwiseProduct(squares.col(i));
  }
  return variance;
}

/// The variance of each value's rounding error. The last digit is assumed not to exceed the uncertainty.
Vector compute_value_rounding_variance(const Vector& values, const Vector& errors) {
  const auto precision = infer_precision({values.begin(), values.end()});
  if (!precision) return Vector::Zero(values.size());
  return values.unaryExpr([&](double x) { return precision->get_step(x); }).cwiseMin(errors).cwiseAbs2() / 12;
}

}  // namespace

bool has_rounded_input(const CovarianceTerms& terms) {
  return std::any_of(terms.parts.begin(), terms.parts.end(), [](const CovarianceTerms::Part& part) {
    const Vector& values = part.data->values();
    const SharedMatrix& covariance = part.data->errors().covariance;
    return infer_precision({values.begin(), values.end()}) ||
           (!covariance.empty() && infer_matrix_precision(covariance.view()).precision);
  });
}

std::vector<bool> classify_noise_modes(const CovarianceTerms& terms, const Vector& inverse_errors,
                                       const MatrixView& modes, const VectorView& eigenvalues) {
  const Index count = modes.rows();
  if (count == 0) return {};
  const Matrix combinations = modes * inverse_errors.asDiagonal();
  // For each mode: the rounding variances of its eigenvalue and of its value, the part of its eigenvalue from
  // uncorrelated errors, and the sums of its components within the data sets.
  Vector matrix_variance = Vector::Zero(count), value_variance = matrix_variance,
         uncorrelated_variance = matrix_variance, component_sums = matrix_variance;
  for (const auto& [data, first, scale] : terms.parts) {
    const Index n = data->n_points();
    const Errors& errors = data->errors();
    const Matrix part = std::sqrt(scale) * combinations.middleCols(first, n), squares = part.cwiseAbs2();
    const Vector total_errors = inverse_errors.segment(first, n).cwiseInverse() / std::sqrt(scale);
    if (!errors.covariance.empty())
      matrix_variance += compute_matrix_rounding_variance(errors.covariance.view(), part);
    value_variance += multiply_vector(squares, compute_value_rounding_variance(data->values(), total_errors));
    uncorrelated_variance += multiply_vector(squares, errors.uncorrelated.cwiseMin(total_errors).cwiseAbs2());
    if (n > 1) component_sums += modes.middleCols(first, n).rowwise().sum().cwiseAbs();
  }
  const Matrix shifts = multiply_matrices(combinations, terms.systematics.view());

  std::vector<bool> is_noise(count);
  for (Index k = 0; k < count; ++k) {
    const double eigenvalue = eigenvalues[k], sigma = std::sqrt(matrix_variance[k]);
    if (eigenvalue > max_noise_eigenvalue || uncorrelated_variance[k] > eigenvalue / 2) continue;
    const bool is_sum = component_sums[k] > 0.9 * modes.row(k).cwiseAbs().sum();
    const bool is_from_matrix = uncorrelated_variance[k] + shifts.row(k).squaredNorm() < eigenvalue / 2;
    // Normalised spectra are common, so a sum needs less evidence than another combination.
    const double matrix_threshold = is_sum ? 4 * sigma : std::min(2 * sigma, max_noise_eigenvalue / 4);
    is_noise[k] =
        (is_from_matrix && eigenvalue < matrix_threshold) || (is_sum && 3 * eigenvalue < value_variance[k]);
  }
  return is_noise;
}

}  // namespace pdfreweight
