// With N replicas, an observable is the vector o of its deviations (replica - mean) / sqrt(N - 1). The
// profile shifts it by o.w and gives it the variance o^T P o, where P = (1 + J^T J)^-1 is the covariance of w
// and the rows of J are the whitened data points. P = 1 - B^T B, where B has no more rows than J.
#include "hessian/replica_verdict.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <tuple>

#include "numerics/dense.hpp"
#include "numerics/random.hpp"
#include "numerics/symmetric_eigen.hpp"
#include "pdfreweight/accumulator.hpp"
#include "pdfreweight/diagnostics.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

Matrix compute_covariance_reduction(const ReplicaUpdate& update) {
  return update.precisions.cwiseSqrt().cwiseInverse().asDiagonal() * update.slopes;
}

/// The diagonals of Q = P - 1 / N and of Q^2.
std::pair<Eigen::ArrayXd, Eigen::ArrayXd> compute_centred_diagonals(const ProfileResult& result) {
  const ReplicaUpdate& update = *result.replica_update;
  const double n = double(result.w.size());
  // If the data constrain most directions, Q can be so small that Q^2 is lost in the subtractions below.
  if (2 * update.slopes.rows() > result.w.size()) {
    const Matrix centred = compute_covariance(result).array() - 1 / n;
    return {centred.diagonal(), centred.rowwise().squaredNorm()};
  }
  // Q - Q^2 = P - P^2 = A^T diag(1 / precisions^2) A.
  const Eigen::ArrayXd diagonal =
      1 - 1 / n - compute_squared_column_norms(compute_covariance_reduction(update)).array();
  const Matrix gains = update.precisions.cwiseInverse().asDiagonal() * update.slopes;
  return {diagonal, (diagonal - compute_squared_column_norms(gains).array()).max(0.0)};
}

/// The profile is a ridge regression of o on J, with an intercept. With Q = P - 1 / N, it misses the left-out
/// replica k by sqrt(N - 1) (Q o)_k / Q_kk, and the data's noise adds the variance o^T (Q - Q^2) o. Both are
/// averaged over k, and over two kinds of o: the rows of J, and isotropic vectors, which represent
/// observables that are unrelated to the data.
void add_coverage_verdict(const ProfileResult& result, Verdict& verdict) {
  const double n = double(result.w.size());
  Eigen::ArrayXd diagonal, squared_diagonal;
  std::tie(diagonal, squared_diagonal) = compute_centred_diagonals(result);
  diagonal = diagonal.max(1e-12);
  const Eigen::ArrayXd noise = (diagonal - squared_diagonal).max(0.0);
  const double constrained_count = n - 1 - diagonal.sum();
  if (constrained_count < 0.01) return;
  const auto compute_miss = [&](const Eigen::ArrayXd& squared_residuals) {
    return (n - 1) * (squared_residuals / diagonal.square()).mean();
  };
  const double measured_pull = std::sqrt(1 + (compute_miss(noise) - noise.sum()) / constrained_count);
  const double unrelated_pull = std::sqrt((compute_miss(squared_diagonal) + noise.sum()) / diagonal.sum());
  verdict.coverage_pull = std::max(measured_pull, unrelated_pull);
  if (*verdict.coverage_pull <= 1.2) return;
  verdict.doubt(
      measured_pull > 3 ? Trust::unreliable : Trust::caution,
      format_message(std::setprecision(3), result.w.size(), " replicas are too few for data that constrain ",
                     constrained_count,
                     " directions: with each replica left out as the truth, the rms pull is ", measured_pull,
                     " for the fitted predictions and ", unrelated_pull,
                     " for observables unrelated to them, so the new uncertainties are too small by such ",
                     "factors; use a set with more replicas, or a Hessian set"));
}

/// Returns orthonormal rows that approximate the leading eigenvectors of B^T B, by subspace iteration.
Matrix find_constrained_directions(const Matrix& reduction, const Execution& execution) {
  Matrix directions(6, reduction.cols());
  fill_gaussian(0, 0, 0, directions.size(), directions.data());
  for (int iteration = 0; iteration < 3 && directions.rows() > 0; ++iteration) {
    directions = multiply_transposed(multiply_matrices(reduction, transpose_matrix(directions), execution),
                                     reduction, execution);
    const Spectrum spectrum = compute_spectrum(compute_gram(transpose_matrix(directions)));
    const Index rank = (spectrum.values.array() > 1e-6).count();
    if (rank == 0) return Matrix(0, reduction.cols());
    const Vector scales = spectrum.values.tail(rank).cwiseSqrt().cwiseInverse();
    directions =
        multiply_matrices(Matrix(scales.asDiagonal() * spectrum.vectors.bottomRows(rank)), directions);
  }
  return directions;
}

/// Compares the profile with the exact Giele-Keller weights, along the directions that the data constrain
/// most. A difference counts only if it exceeds four times the Monte Carlo error of the weighted moments.
void add_shape_verdict(const ProfileResult& result, Verdict& verdict, const Execution& execution) {
  // Replica k lies at sqrt(N - 1) along axis k, and the gradient of chi2 / 2 at the mean is -H w.
  const double n = double(result.w.size()), radius = std::sqrt(n - 1);
  const ReplicaUpdate& update = *result.replica_update;
  const double tolerance = update.tolerance;
  Vector gradient = result.w;
  add_transposed_product(gradient.data(), 1, update.slopes, multiply_vector(update.slopes, result.w).data());
  const Vector chi2 = tolerance * ((n - 1) * (1 + compute_squared_column_norms(update.slopes).array()) -
                                   2 * radius * gradient.array());
  const Eigen::ArrayXd weights = WeightRule{WeightFormula::giele_keller, 0, tolerance}.weights(chi2) / n;
  const double sample_size = 1 / weights.square().sum();
  if (!(sample_size >= 20)) return;

  const Matrix reduction = compute_covariance_reduction(update);
  const Matrix directions = find_constrained_directions(reduction, execution);
  double max_shift = 0, max_log_ratio = 0;
  verdict.approximation_gap = 0;
  for (Index i = 0; i < directions.rows(); ++i) {
    const Vector direction = directions.row(i);
    const double variance = direction.squaredNorm() - multiply_vector(reduction, direction).squaredNorm();
    const double weighted_mean = radius * (weights * direction.array()).sum();
    const Eigen::ArrayXd squares = (radius * direction.array() - weighted_mean).square();
    const double weighted_variance = std::max((weights * squares).sum(), 1e-12 * variance);
    // The larger of the delta-method estimate and the value for a Gaussian sample.
    const double mean_error = std::sqrt(std::max((weights.square() * squares).sum(), variance / sample_size));
    const double log_ratio_error =
        std::sqrt(std::max((weights * (squares / weighted_variance - 1)).square().sum(), 2 / sample_size)) /
        2;
    const double shift = std::abs(weighted_mean - direction.dot(result.w));
    const double log_ratio = std::log(variance / weighted_variance) / 2;
    verdict.approximation_gap = std::max(*verdict.approximation_gap, shift / std::sqrt(variance));
    if (shift > 4 * mean_error)
      max_shift = std::max(max_shift, shift / std::sqrt(std::min(variance, weighted_variance)));
    if (std::abs(log_ratio) > std::max(4 * log_ratio_error, std::abs(max_log_ratio)))
      max_log_ratio = log_ratio;
  }
  const bool is_shifted = max_shift > 0.3, is_rescaled = std::abs(max_log_ratio) > std::log(1.2);
  if (!is_shifted && !is_rescaled) return;
  const auto digits = std::setprecision(2);
  verdict.doubt(
      max_shift > 1 || std::abs(max_log_ratio) > std::log(2) ? Trust::unreliable : Trust::caution,
      format_message(
          "the replicas are not Gaussian: compared with the exact weights, the profile has ",
          is_shifted ? format_message(digits, "a mean that is ", max_shift, " sigma away") : "",
          is_shifted && is_rescaled ? " and " : "",
          is_rescaled ? format_message(digits, std::exp(max_log_ratio), " times the uncertainty") : "",
          " in a direction that the data constrain; use reweight"));
}

/// The largest of `differences` in units of `scales`, over the points with a positive and finite scale.
double find_max_ratio(const Eigen::ArrayXd& differences, const Eigen::ArrayXd& scales) {
  return (scales > 0 && scales.isFinite()).select(differences.abs() / scales, 0.0).maxCoeff();
}

Eigen::ArrayXd compute_replica_spread(const Matrix& replicas) {
  return (replicas.rowwise() - replicas.colwise().mean()).colwise().norm() /
         std::sqrt(double(replicas.rows() - 1));
}

/// Compares the reported predictions, `linear`, with the `exact` ones of the same new replicas.
void add_exact_linearity_verdict(const Dataset& data, const DatasetFit& fit, const Matrix& linear,
                                 const Matrix& exact, Verdict& verdict) {
  if (exact.rows() != linear.rows() || exact.cols() != linear.cols()) {
    throw_input_error("replica_model returned the shape (", exact.rows(), ", ", exact.cols(), ") for ",
                      data.label(), "; expected (", linear.rows(), ", ", linear.cols(), ")");
  }
  if (!exact.allFinite()) {
    return verdict.doubt(Trust::unreliable,
                         data.label() + ": a new replica has a prediction that is not finite");
  }
  // The lower bound excludes rounding errors at points that do not depend on the PDFs.
  const Eigen::ArrayXd errors = fit.remaining_errors;
  const Eigen::ArrayXd spread = compute_replica_spread(linear).max(1e-3 * errors);
  const Eigen::ArrayXd differences = exact.colwise().mean().transpose() - fit.theory_after;
  const double shift = std::max(find_max_ratio(differences, errors), find_max_ratio(differences, spread));
  const double spread_change =
      find_max_ratio(compute_replica_spread(exact).max(1e-3 * errors) - spread, spread);
  if (shift <= 0.5 && !(spread_change > 0.25)) return;
  verdict.doubt(
      shift > 2 ? Trust::unreliable : Trust::caution,
      format_message(std::setprecision(3), data.label(), " is not linear in the PDFs: the new set's ",
                     "predictions differ from the reported ones by up to ", shift,
                     " sigma, and their uncertainties by up to ", 100 * spread_change,
                     "%; use reweight, or a Hessian set with `exact=True`"));
}

/// Member 0 is the mean PDF, so its prediction differs from the replicas' mean prediction by the mean of the
/// quadratic term. The profile treats that term as linear: it moves it by about |w| times its size, and keeps
/// the part that the contraction of the replicas removes.
void add_estimated_linearity_verdict(const MemberLayout& layout, const Dataset& data, const DatasetFit& fit,
                                     const ProfileResult& result, Verdict& verdict) {
  const double constrained_count = constrained_directions(result);
  const Vector quadratic_terms = fit.theory_before - data.predictions().view().row(0).transpose();
  const double shift = find_max_ratio(quadratic_terms, fit.remaining_errors) *
                       std::sqrt(result.w.squaredNorm() + std::clamp(constrained_count, 0.0, 1.0));
  if (!(shift > 0.5)) return;
  verdict.doubt(
      Trust::caution,
      format_message(std::setprecision(2), data.label(), " is not linear in the PDFs, since member 0 ",
                     "does not predict the mean of the ", layout.n_core(), " replicas: the new set's ",
                     "predictions may differ from the reported ones by about ", shift,
                     " sigma; use reweight, or give grids, with which the new set is evaluated"));
}

}  // namespace

void add_replica_verdict(const Prior& prior, const std::vector<Dataset>& datasets,
                         const decltype(ProfileOptions::replica_model)& replica_model,
                         const ProfileResult& result, Verdict& verdict, const Execution& execution) {
  const MemberLayout& layout = prior.layout();
  if (layout.type() != ErrorType::replicas) return;
  add_coverage_verdict(result, verdict);
  add_shape_verdict(result, verdict, execution);

  const Index n = layout.n_core();
  const MixingMatrix coefficients =
      replica_model ? result.mixing.coefficients.block(1, 0, n, layout.n_members()) : MixingMatrix();
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    const Matrix exact = replica_model ? replica_model(d, coefficients) : Matrix();
    if (exact.size() == 0) {
      add_estimated_linearity_verdict(layout, datasets[d], result.datasets[d], result, verdict);
      continue;
    }
    const Matrix linear =
        coefficients.multiply(datasets[d].predictions().view().topRows(1 + n), n, execution);
    add_exact_linearity_verdict(datasets[d], result.datasets[d], linear, exact, verdict);
  }
}

}  // namespace pdfreweight
