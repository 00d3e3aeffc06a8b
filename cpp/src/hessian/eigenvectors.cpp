#include "hessian/eigenvectors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "numerics/dense.hpp"

namespace pdfreweight {
namespace {

// Eigenvalues with a smaller relative gap are treated as degenerate, since rounding would determine their
// eigenvectors.
constexpr double degeneracy_threshold = 1e-6;

/// Returns the first index within 1e-9 of `maximum`, so that ties are broken identically on every machine.
Index find_first_maximum(const double* scores, double maximum) {
  Index i = 0;
  while (scores[i] < maximum - 1e-9) ++i;
  return i;
}

Index find_first_maximum(const Vector& scores) {
  return find_first_maximum(scores.data(), scores.maxCoeff());
}

/// Returns the orthogonal q for which the rows of q subspace are closest to an equal number of old axes.
Matrix compute_closest_rotation(const MatrixView& subspace) {
  // Select the axes by pivoting: each has the largest projection onto the remaining subspace.
  const Index n = subspace.rows();
  Matrix remainder = subspace.transpose(), overlap(n, n);
  for (Index i = 0; i < n; ++i) {
    const Index axis = find_first_maximum(remainder.rowwise().squaredNorm());
    overlap.row(i) = subspace.col(axis);
    const Vector unit_axis = remainder.row(axis).normalized();
    const Vector projection = multiply_vector(remainder, unit_axis);
    for (Index j = 0; j < remainder.rows(); ++j) remainder.row(j) -= projection[j] * unit_axis;
  }
  // Orthogonal Procrustes: the polar factor, by the Newton-Schulz iteration. No singular value exceeds 1.
  for (int iteration = 0; iteration < 100; ++iteration) {
    const Matrix defect = Matrix::Identity(n, n) - compute_gram(overlap);
    overlap += multiply_matrices(overlap, defect) / 2;
    if (defect.cwiseAbs().maxCoeff() < 1e-9) break;
  }
  return overlap;
}

/// For each old eigenvector, returns the index of the matching new one. The largest overlaps are matched
/// first.
std::vector<Index> match_to_axes(const Matrix& vectors) {
  const Index n = vectors.rows();
  const Matrix overlap = vectors.transpose().cwiseAbs();
  Vector best_scores = overlap.rowwise().maxCoeff(), used = Vector::Zero(n), free_overlap(n);
  std::vector<Index> match(n);
  for (Index matched_count = 0; matched_count < n;) {
    // The score of an axis whose best vector is already matched is updated lazily.
    const Index axis = find_first_maximum(best_scores);
    free_overlap = overlap.row(axis).transpose() - used;
    const double score = free_overlap.maxCoeff();
    if (std::exchange(best_scores[axis], score) != score) continue;
    used[match[axis] = find_first_maximum(free_overlap.data(), score)] = 2;
    best_scores[axis] = -1, ++matched_count;
  }
  return match;
}

}  // namespace

Spectrum refine_spectrum(const Spectrum& approximate, const Vector& diagonal, const Matrix& jacobian,
                         const Execution& execution) {
  // The approximate eigenbasis separates large from small eigenvalues, so the sum is formed without
  // cancellation.
  const Matrix basis = approximate.vectors.transpose();
  Spectrum refined = compute_jacobi_spectrum(
      compute_gram(multiply_matrices(jacobian, basis)) +
          multiply_matrices(Matrix(approximate.vectors * diagonal.asDiagonal()), basis),
      execution);
  refined.vectors = multiply_matrices(refined.vectors, approximate.vectors);
  return refined;
}

AlignedEigenvectors align_eigenvectors(Spectrum spectrum) {
  const Index n = spectrum.values.size();
  Matrix& vectors = spectrum.vectors;
  Matrix steps(n, n);
  for (Index k = 0; k < n; ++k) steps.row(k) = 1 / std::sqrt(spectrum.values[k]) * vectors.row(k);
  for (Index first = 0, end = 1; first < n; first = end++) {
    while (end < n && spectrum.values[end] < (1 + degeneracy_threshold) * spectrum.values[end - 1]) ++end;
    const Index count = end - first;
    if (count == 1) continue;
    const Matrix rotation = compute_closest_rotation(vectors.middleRows(first, count));
    vectors.middleRows(first, count) = multiply_matrices(rotation, vectors.middleRows(first, count));
    steps.middleRows(first, count) = multiply_matrices(rotation, steps.middleRows(first, count));
  }

  AlignedEigenvectors result{Matrix(n, n), Matrix(n, n)};
  const std::vector<Index> match = match_to_axes(vectors);
  for (Index k = 0; k < n; ++k) {
    const auto vector = vectors.row(match[k]);
    const double sign =
        vector[std::abs(vector[k]) > 1e-9 ? k : find_first_maximum(vector.cwiseAbs())] < 0 ? -1 : 1;
    result.rotation.row(k) = sign * vector;
    result.steps.row(k) = sign * steps.row(match[k]);
  }
  return result;
}

}  // namespace pdfreweight
