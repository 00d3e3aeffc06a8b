// The diagonal, and diagonal blocks, of the inverse covariance.
#include "data/likelihood.hpp"
#include "numerics/factors.hpp"
#include "numerics/parallel.hpp"

namespace pdfreweight {

/// Multiplies `columns` by the block's C^-1, without its weight and its shared systematics.
Matrix Likelihood::apply_block_precision(const Block& block, Matrix columns) const {
  const Index n = columns.rows(), count = columns.cols(), n_local = block.whitening.n_local();
  Workspace workspace{std::move(columns),
                      Matrix(n, count),
                      Vector::Zero(count),
                      Matrix(n_local, count),
                      {},
                      Matrix(std::max(block.whitening.base().n_modes(), n_local), count)};
  solve_block(block, 0, workspace, true);
  return std::move(workspace.weighted);
}

/// Returns u, where the shared nuisance parameters subtract u^T u from the block's part of C^-1.
Matrix Likelihood::compute_shared_correction(const Block& block, const Execution& execution) const {
  Matrix factor = select_joint_factor(block.front, block.shared);
  if (factor.rows() > factor.cols()) factor = compute_triangular_factor(std::move(factor), execution);
  const Matrix weighted =
      apply_block_precision(block, block.whitening.systematics().view().rightCols(factor.cols()));
  return block.data->weight() * multiply_matrices(factor, transpose_matrix(weighted), execution);
}

Matrix Likelihood::compute_precision_block(std::size_t dataset, const Execution& execution) const {
  const Block& block = blocks_[datasets_[dataset].first_block];
  if (block.group || datasets_[dataset].parts) return {};
  const Index n = block.data->n_points();
  Matrix precision = block.data->weight() * apply_block_precision(block, Matrix::Identity(n, n));
  if (!block.shared.empty())
    precision -= compute_gram(compute_shared_correction(block, execution), execution);
  return precision;
}

/// The data sets outside the groups add U M U^T to a group's own C^-1, where U = C^-1 beta for its shared
/// systematics. With S = pinned_columns_, and the pinned s and their latent t at the minimum for a shift x of
/// the conditional mean, x^T M x = |S (x - s)|^2 + |t|^2.
void Likelihood::fill_member_precisions(Vector& diagonal, const Execution& execution) const {
  if (groups_.empty()) return;
  const Matrix& shared_factor = fronts_.back().joint_factor;
  const Matrix whitened_pull =
      multiply_matrices(shared_factor, compute_gram(pinned_columns_, execution), execution);
  Matrix factor(pinned_columns_.rows() + latent_factor_.cols(), n_pinned());  // of M
  factor.topRows(pinned_columns_.rows()) =
      pinned_columns_ - multiply_matrices(pinned_columns_,
                                          multiply_transposed(shared_factor, whitened_pull, execution),
                                          execution);
  factor.bottomRows(latent_factor_.cols()) = multiply_transposed(latent_factor_, whitened_pull, execution);
  const Matrix transposed_factor = transpose_matrix(factor);
  for (const auto& group : groups_) {
    Matrix u(group->design.rows(), group->shared.size());
    group->covariance.whiten_transposed(group->get_shared_gain(), u);
    const Vector precisions = group->covariance.compute_precision_diagonal(execution) +
                              multiply_matrices(u, select_rows(transposed_factor, group->shared), execution)
                                  .rowwise()
                                  .squaredNorm();
    for (const JointGroup::Member& member : group->members) {
      const Index n = member.data->n_points();
      diagonal.segment(blocks_[member.block].first_point, n) = precisions.segment(member.first_point, n);
    }
  }
}

// Each elimination subtracts a sum of squares from the diagonal: first for a data set's local systematics,
// then for the shared ones.
Vector Likelihood::compute_precision_diagonal(const Execution& execution) const {
  Vector diagonal(blocks_.empty() ? 0 : blocks_.back().first_point + blocks_.back().data->n_points());
  fill_member_precisions(diagonal, execution);
  for (const Block& block : blocks_) {
    if (block.group) continue;
    const Whitening& whitening = block.whitening;
    const Index n = block.data->n_points();
    auto local = diagonal.segment(block.first_point, n);
    if (whitening.is_dense()) {
      local = whitening.base().compute_precision_diagonal(execution);
    } else {
      const auto beta = whitening.systematics().view().leftCols(whitening.n_local());
      const Matrix factor = transpose_matrix(block.local_factor);
      parallel_for_ranges(
          n, rows_per_task, estimate_product_nanoseconds(beta.cols(), beta.cols(), 1), execution,
          "multiplying", [&](Index first_row, Index count) {
            local.segment(first_row, count) =
                multiply_matrices(beta.middleRows(first_row, count), factor).rowwise().squaredNorm();
          });
      const Vector precision = whitening.inverse_errors().cwiseAbs2();
      local = precision - precision.cwiseAbs2().cwiseProduct(local);
    }
    local *= block.data->weight();
    if (!block.shared.empty())
      local -= compute_squared_column_norms(compute_shared_correction(block, execution));
  }
  return diagonal;
}

}  // namespace pdfreweight
