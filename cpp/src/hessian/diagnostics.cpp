#include "pdfreweight/diagnostics.hpp"

#include "data/stacked.hpp"
#include "hessian/gaussian_approximation.hpp"
#include "hessian/point_impacts.hpp"
#include "hessian/solve.hpp"
#include "numerics/factors.hpp"
#include "numerics/parallel.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

Matrix factorise_or_throw(Matrix matrix) {
  if (factorise_cholesky(matrix))
    throw ConvergenceError("cannot compute distances: the new covariance is numerically singular");
  return matrix;
}

/// Returns sqrt(x^T (root^T root)^-1 x) for each column x. Overwrites `columns`.
Vector compute_mahalanobis_norms(const Matrix& root, MatrixSpan columns) {
  solve_transposed(root, columns);
  return compute_squared_column_norms(columns).cwiseSqrt();
}

/// Rows of dy/dw, and then the residuals. The expansion is quadratic, so central differences are exact.
Matrix compute_slopes_and_residuals(const Expansion& expansion, const Vector& w,
                                    const std::vector<Dataset>& datasets, const Execution& execution) {
  const Index n = expansion.size();
  Matrix coefficients(n + 1, expansion.n_members());
  Vector lower_coefficients(coefficients.cols());
  for (Index k = 0; k < n; ++k) {
    expansion.write_coefficients(w + Vector::Unit(n, k) / 2, &coefficients(k, 0));
    expansion.write_coefficients(w - Vector::Unit(n, k) / 2, lower_coefficients.data());
    coefficients.row(k) -= lower_coefficients;
  }
  expansion.write_coefficients(w, &coefficients(n, 0));
  Matrix rows = allocate_matrix(n + 1, count_points(datasets));
  for_each_stacked(datasets, [&](const Dataset& data, Index start) {
    write_product(rows.middleCols(start, data.n_points()), coefficients,
                  data.predictions().view().topRows(coefficients.cols()), execution);
  });
  rows.row(n) -= stack_values(datasets);
  return rows;
}

}  // namespace

// Omitting a point is equivalent to adding a free parameter to its prediction. With K = C^-1 and the PDFs
// profiled, that parameter has the precision P = K - K J H^-1 J^T K and the gradient K r, which determine its
// value and the response of w.
PointImpacts compute_point_impacts(const Matrix& weighted, const Vector& diagonal, const Matrix& hessian,
                                   const ProfileResult& result, const Execution& execution) {
  const Index n = result.w.size(), n_variables = hessian.rows();
  const Matrix root = factorise_or_throw(hessian), factor = compute_variance_factor(root, execution),
               covariance_root = factorise_or_throw(compute_covariance(result));

  const Index n_points = diagonal.size();
  PointImpacts impacts{Vector(n_points), Vector(n_points), Vector(n_points), allocate_matrix(n_points, n)};
  parallel_for_ranges(
      n_points, columns_per_task, estimate_product_nanoseconds(n, n + 40, 3), execution, "leaving out points",
      [&](Index first, Index count) {
        Matrix whitened = weighted.block(0, first, n_variables, count);
        solve_transposed(root, whitened);
        const Eigen::ArrayXd precision = diagonal.segment(first, count),
                             absorbed_precision = compute_squared_column_norms(whitened),
                             gradient = weighted.row(n_variables).segment(first, count);
        // A point with zero weight, or with no precision left after profiling, has no impact.
        const Eigen::ArrayXd variance = (precision - absorbed_precision > 1e-12 * precision)
                                            .select((precision - absorbed_precision).inverse(), 0);
        Matrix displacements =
            multiply_transposed(factor.leftCols(n), whitened);  // faster than a triangular solve
        displacements *= Vector(gradient * variance).asDiagonal();
        impacts.leverage.segment(first, count) = (precision > 0).select(absorbed_precision / precision, 0);
        impacts.residual.segment(first, count) = gradient * variance.sqrt();
        impacts.w.middleRows(first, count) = displacements.transpose().rowwise() + result.w.transpose();
        impacts.shift.segment(first, count) = compute_mahalanobis_norms(covariance_root, displacements);
      });
  return impacts;
}

PointImpacts point_impacts(const Prior& prior, const std::vector<Dataset>& input_datasets,
                           const ProfileResult& result, const Execution& execution) {
  const std::vector<Dataset> datasets = convert_to_hessian_datasets(prior, input_datasets, execution);
  const Expansion expansion(prior, result.approximation);
  if (!result.parameters.names.empty())
    throw_input_error("the result has parameters; call GeneralFit::compute_point_impacts");
  check_result(result, expansion, datasets);
  const Likelihood likelihood(datasets, {}, execution);

  const Matrix weighted = likelihood.apply_precision(
      compute_slopes_and_residuals(expansion, result.w, datasets, execution), execution);
  return compute_point_impacts(weighted, likelihood.compute_precision_diagonal(execution),
                               compute_hessian(result), result, execution);
}

Vector distances(const ProfileResult& result, const MatrixView& w_rows) {
  if (w_rows.cols() != result.w.size())
    throw_input_error("w has ", w_rows.cols(), " entries, but the result has ", result.w.size());
  Matrix offsets = w_rows.transpose().colwise() - result.w;
  if (result.replica_update) {
    return (compute_squared_column_norms(offsets) +
            compute_squared_column_norms(multiply_matrices(result.replica_update->slopes, offsets)))
        .cwiseSqrt();
  }
  return compute_mahalanobis_norms(factorise_or_throw(compute_covariance(result)), offsets);
}

double distance(const ProfileResult& result, const VectorView& w) {
  return distances(result, w.transpose())[0];
}

double constrained_directions(const ProfileResult& result) {
  if (result.replica_update) return (1 - result.replica_update->precisions.array().inverse()).sum();
  return double(result.w.size()) - result.covariance.trace();
}

}  // namespace pdfreweight
