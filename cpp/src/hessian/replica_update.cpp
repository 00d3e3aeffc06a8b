#include "hessian/replica_update.hpp"

#include <algorithm>
#include <cmath>

#include "hessian/eigenvectors.hpp"
#include "numerics/factors.hpp"

namespace pdfreweight {

// With the whitened slopes J and residuals r, the minimum is w = J^T y, where (1 + J J^T) y = -r.
ReplicaFit fit_replicas(const Matrix& factor, double tolerance, const Execution& execution) {
  const Index n = factor.cols() - 1;
  ReplicaFit fit{Vector::Zero(n), {Matrix(0, n), {}, tolerance}};
  if (factor.rows() == 0) return fit;
  Matrix rows = factor / std::sqrt(tolerance);
  if (rows.rows() > rows.cols()) rows = compute_triangular_factor(std::move(rows), execution);
  const Matrix columns = transpose_matrix(rows.leftCols(n));
  const Vector ones = Vector::Ones(rows.rows());
  Spectrum spectrum =
      compute_spectrum(compute_gram(columns, execution) + Matrix(ones.asDiagonal()), execution);
  if (is_ill_conditioned(spectrum)) spectrum = refine_spectrum(spectrum, ones, columns, execution);
  const Matrix slopes = multiply_matrices(spectrum.vectors, rows.leftCols(n), execution);

  // The second pass is iterative refinement, which the residuals of very precise data need.
  Vector rotated_y = Vector::Zero(rows.rows());
  for (int pass = 0; pass < 2; ++pass) {
    const Vector residuals = multiply_vector(rows.leftCols(n), fit.w) + rows.col(n);
    const Vector step =
        -(multiply_vector(spectrum.vectors, residuals) + rotated_y).cwiseQuotient(spectrum.values);
    add_transposed_product(fit.w.data(), 1, slopes, step.data());
    rotated_y += step;
  }

  // A row with a squared norm below this changes the covariance only by rounding.
  constexpr double min_squared_norm = 1e-14;
  const Vector squared_norms = slopes.rowwise().squaredNorm();
  std::vector<Index> kept_indices;
  for (Index i = 0; i < slopes.rows(); ++i) {
    if (squared_norms[i] > min_squared_norm) kept_indices.push_back(i);
  }
  fit.update.slopes = slopes(kept_indices, Eigen::seqN(0, n));
  fit.update.precisions = spectrum.values(kept_indices).cwiseMax(1);
  return fit;
}

// (1 + A^T A)^-1/2 = 1 - A^T f(1 + A A^T) A, with f(x) = 1 / (x + sqrt x).
Matrix compute_contraction(const ReplicaUpdate& update) {
  const Vector scales = (update.precisions + update.precisions.cwiseSqrt()).cwiseSqrt().cwiseInverse();
  return scales.asDiagonal() * update.slopes;
}

// The square root is applied first, since subtracting from |s|^2 would lose twice as many digits.
Vector propagate_variances(const ReplicaUpdate& update, const MatrixView& slopes,
                           const Execution& execution) {
  const Matrix contraction = compute_contraction(update);
  const Matrix projections = multiply_matrices(slopes, transpose_matrix(contraction), execution);
  return (slopes - multiply_matrices(projections, contraction, execution)).rowwise().squaredNorm() /
         update.tolerance;
}

Matrix compute_hessian(const ProfileResult& result) {
  if (!result.replica_update) return result.hessian;
  Matrix hessian = compute_gram(result.replica_update->slopes);
  hessian.diagonal().array() += 1;
  hessian *= result.replica_update->tolerance;
  return hessian;
}

Matrix compute_covariance(const ProfileResult& result) {
  if (!result.replica_update) return result.covariance;
  Matrix root = compute_gram(compute_contraction(*result.replica_update));
  root.diagonal().array() -= 1;
  return compute_gram(root);
}

Vector hessian_eigenvalues(const ProfileResult& result) {
  if (!result.replica_update) return compute_spectrum(result.hessian).values;
  const ReplicaUpdate& update = *result.replica_update;
  Vector eigenvalues = Vector::Ones(result.w.size());
  const Index count = std::min(eigenvalues.size(), update.precisions.size());
  eigenvalues.tail(count) = update.precisions.tail(count);
  return update.tolerance * eigenvalues;
}

}  // namespace pdfreweight
