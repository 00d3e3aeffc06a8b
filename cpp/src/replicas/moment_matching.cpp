#include "replicas/moment_matching.hpp"

#include <cmath>
#include <iomanip>

#include "numerics/dense.hpp"
#include "numerics/random.hpp"
#include "numerics/symmetric_eigen.hpp"
#include "support/message.hpp"

namespace pdfreweight {

bool match_moments(Matrix& sample, const Matrix& covariance, std::uint64_t seed) {
  const auto centre_columns = [](Matrix& rows) { rows.rowwise() -= rows.colwise().mean().eval(); };
  centre_columns(sample);
  const Spectrum target = compute_spectrum(covariance);
  const Index rank = (target.values.array() > 1e-12 * target.values.maxCoeff()).count();
  if (rank >= sample.rows()) return false;
  if (rank == 0) return true;
  const Matrix axes = target.vectors.bottomRows(rank), axis_columns = transpose_matrix(axes);
  const Vector widths = target.values.tail(rank).cwiseSqrt();

  // Resampling repeats rows. A small perturbation restores the full rank.
  Matrix noise(sample.rows(), sample.cols());
  fill_gaussian(seed, 2, 0, noise.size(), noise.data());
  centre_columns(noise);
  const Matrix whitened = multiply_matrices(sample, axis_columns) * widths.cwiseInverse().asDiagonal() +
                          0.01 * multiply_matrices(noise, axis_columns);

  // The polar factor Y (Y^T Y)^-1/2 is the nearest matrix with orthonormal columns.
  const Spectrum gram = compute_spectrum(compute_gram(whitened));
  const Matrix inverse_root = multiply_transposed(
      gram.vectors, Matrix(gram.values.cwiseSqrt().cwiseInverse().asDiagonal() * gram.vectors));
  sample = std::sqrt(double(sample.rows() - 1)) *
           multiply_matrices(whitened, multiply_matrices(inverse_root, Matrix(widths.asDiagonal() * axes)));
  return true;
}

std::string describe_unmatched_sample(Index count, Index direction_count) {
  return format_message(std::setprecision(2), count, " replicas cannot span ", direction_count,
                        " directions, so their uncertainties are off by ",
                        100 / std::sqrt(2 * double(count - 1)), "% (rms); ", direction_count + 1,
                        " replicas are exact");
}

std::string describe_unweighting_noise(const VectorView& weights, const VectorView& fractions, Index count) {
  // For a Gaussian observable z of unit variance, sum (fraction - probability) z has the variance below, and
  // the same sum over z^2 twice that. LHAPDF's divisor count - 1 adds a bias of 1 / (2 count).
  const double variance = (fractions - weights / weights.sum()).squaredNorm();
  return format_message(std::setprecision(2),
                        "whole copies only approximate the weights, so means are off by ",
                        std::sqrt(variance), " sigma and uncertainties by ",
                        100 * std::hypot(std::sqrt(variance / 2), 0.5 / double(count)),
                        "% (rms) for Gaussian observables, and more for heavy tails");
}

}  // namespace pdfreweight
