// The chi2 of arbitrary residuals, from the factors stored by the reduction.
#include <algorithm>

#include "data/likelihood.hpp"
#include "numerics/parallel.hpp"

namespace pdfreweight {
namespace {

void add_squares(const MatrixView& rows, double weight, Vector& sum) {
  for (Index i = 0; i < rows.rows(); ++i) sum += weight * rows.row(i).cwiseAbs2();
}

/// s = f^T f s. The leading rows of `scratch` are left with f s.
void apply_covariance(const Matrix& f, MatrixSpan s, Matrix& scratch) {
  MatrixSpan intermediate = scratch.topRows(f.rows());
  intermediate.setZero();
  multiply_add(intermediate, 1, f, s);
  s.setZero();
  transposed_multiply_add(s, 1, f, intermediate);
}

}  // namespace

Likelihood::Workspace Likelihood::allocate_workspace(Index count) const {
  Index n_points = 0, max_systematics = Index(shared_.size()), max_rows = latent_factor_.rows();
  for (const Block& block : blocks_) {
    n_points += block.data->n_points();
    max_systematics = std::max(max_systematics, block.data->n_sources());
    max_rows = std::max({max_rows, max_systematics, block.whitening.base().n_modes()});
  }
  Index max_group_points = 0, n_group_modes = 0;
  for (const auto& group : groups_) {
    max_group_points = std::max(max_group_points, group->design.rows());
    n_group_modes += group->gain.rows();
  }
  return {
      Matrix(n_points, count),         Matrix(n_points, count),       Vector(count),
      Matrix(max_systematics, count),  Matrix(shared_.size(), count), Matrix(max_rows, count),
      Matrix(max_group_points, count), Matrix(n_group_modes, count),  Matrix(latent_factor_.rows(), count)};
}

/// Solves `block` without its shared systematics. workspace.weighted excludes the data set's weight.
void Likelihood::solve_block(const Block& block, Index first, Workspace& workspace,
                             bool with_weighted) const {
  const Whitening& whitening = block.whitening;
  const auto residuals = workspace.residuals.middleRows(first, block.data->n_points());
  MatrixSpan z = workspace.weighted.middleRows(first, block.data->n_points());
  if (whitening.is_dense()) {
    MatrixSpan whitened = workspace.scratch.topRows(whitening.base().n_modes());
    whitening.base().whiten(residuals, whitened, {1, {}});
    add_squares(whitened, block.data->weight(), workspace.chi2);
    if (with_weighted) whitening.base().whiten_transposed(whitened, z);
    return;
  }
  const auto beta = whitening.systematics().view().leftCols(whitening.n_local());
  MatrixSpan s = workspace.systematics.topRows(whitening.n_local());
  z = whitening.inverse_errors().cwiseAbs2().asDiagonal() * residuals;
  s.setZero();
  transposed_multiply_add(s, 1, beta, z);
  apply_covariance(block.local_factor, s, workspace.scratch);
  z = residuals;
  multiply_add(z, -1, beta, s);
  z.array().colwise() *= whitening.inverse_errors().array();
  add_squares(s, block.data->weight(), workspace.chi2);
  add_squares(z, block.data->weight(), workspace.chi2);
  if (with_weighted) z.array().colwise() *= whitening.inverse_errors().array();
}

/// Sets workspace.group_modes to the groups' z, and workspace.shared to the conditional mean of s.
void Likelihood::whiten_groups(Workspace& workspace) const {
  workspace.shared.setZero();
  Index first_mode = 0;
  for (const auto& group : groups_) {
    MatrixSpan points = workspace.group_points.topRows(group->design.rows()),
               z = workspace.group_modes.middleRows(first_mode, group->gain.rows()),
               mean = workspace.systematics.topRows(Index(group->shared.size()));
    for (const JointGroup::Member& member : group->members) {
      const Index n = member.data->n_points();
      points.middleRows(member.first_point, n) =
          workspace.residuals.middleRows(blocks_[member.block].first_point, n);
    }
    group->covariance.whiten(points, z, {1, {}});
    mean.setZero();
    transposed_multiply_add(mean, 1, group->get_shared_gain(), z);
    for (Index j = 0; j < mean.rows(); ++j) workspace.shared.row(group->shared[j]) = mean.row(j);
    first_mode += z.rows();
  }
}

/// Sets the members' rows of workspace.weighted. workspace.shared is beta^T C^-1 r of the other data sets.
void Likelihood::weight_groups(Workspace& workspace) const {
  Index first_mode = 0;
  for (const auto& group : groups_) {
    MatrixSpan points = workspace.group_points.topRows(group->design.rows()),
               z = workspace.group_modes.middleRows(first_mode, group->gain.rows()),
               pull = workspace.systematics.topRows(Index(group->shared.size()));
    for (Index j = 0; j < pull.rows(); ++j) pull.row(j) = workspace.shared.row(group->shared[j]);
    multiply_add(z, -1, group->get_shared_gain(), pull);
    group->covariance.whiten_transposed(z, points);
    for (const JointGroup::Member& member : group->members) {
      const Index n = member.data->n_points();
      workspace.weighted.middleRows(blocks_[member.block].first_point, n) =
          points.middleRows(member.first_point, n);
    }
    first_mode += z.rows();
  }
}

/// Replaces workspace.shared, which is beta^T C^-1 r at zero shared nuisance parameters, by their values at
/// the minimum. Sets workspace.chi2 to their penalty.
void Likelihood::solve_shared(Workspace& workspace) const {
  Matrix& shared = workspace.shared;
  const auto visit_front = [&](std::size_t index, bool is_upward) {
    const auto& [eliminated, boundary] = tree_.nodes[index].variables;
    if (eliminated.empty()) return;
    MatrixSpan s = shared.middleRows(eliminated[0], Index(eliminated.size())),
               boundary_rows = workspace.systematics.topRows(Index(boundary.size()));
    const auto slope = fronts_[index].slope.leftCols(boundary_rows.rows());
    for (Index j = 0; j < boundary_rows.rows(); ++j) boundary_rows.row(j) = shared.row(boundary[j]);
    if (!is_upward) return multiply_add(s, -1, slope, boundary_rows);
    transposed_multiply_add(boundary_rows, -1, slope, s);
    for (Index j = 0; j < boundary_rows.rows(); ++j) shared.row(boundary[j]) = boundary_rows.row(j);
    apply_covariance(fronts_[index].factor, s, workspace.scratch);
  };
  const std::size_t top = fronts_.size() - 1;
  for (std::size_t index = 0; index < top; ++index) visit_front(index, true);
  workspace.chi2.setZero();
  if (!groups_.empty()) {
    apply_covariance(fronts_[top].joint_factor, shared.topRows(n_pinned()), workspace.scratch);
    workspace.latent.setZero();
    transposed_multiply_add(workspace.latent, 1, latent_factor_,
                            workspace.scratch.topRows(latent_factor_.rows()));
    add_squares(workspace.latent, 1, workspace.chi2);
    add_squares(workspace.group_modes, 1, workspace.chi2);
  }
  for (std::size_t index = top; index-- > 0;) visit_front(index, false);
  for (Index j = n_pinned(); j < shared.rows(); ++j)
    add_squares(shared.row(j), shared_prior_[j], workspace.chi2);
}

void Likelihood::solve_residuals(Workspace& workspace, bool with_weighted) const {
  const auto get_rows = [](Matrix& matrix, const Block& block) {
    return matrix.middleRows(block.first_point, block.data->n_points());
  };
  const auto get_shared_systematics = [](const Block& block) {
    return block.whitening.systematics().view().rightCols(block.whitening.n_shared());
  };
  // residuals -= beta workspace.shared
  const auto subtract_shifts = [&] {
    for (const Block& block : blocks_) {
      if (block.group) continue;
      MatrixSpan s = workspace.systematics.topRows(block.whitening.n_shared());
      for (Index j = 0; j < s.rows(); ++j) s.row(j) = workspace.shared.row(block.shared[j]);
      multiply_add(get_rows(workspace.residuals, block), -1, get_shared_systematics(block), s);
    }
  };
  // workspace.shared += weight beta^T workspace.weighted
  const auto add_pull = [&](const Block& block, double weight) {
    MatrixSpan pull = workspace.systematics.topRows(block.whitening.n_shared());
    pull.setZero();
    transposed_multiply_add(pull, weight, get_shared_systematics(block), get_rows(workspace.weighted, block));
    for (Index j = 0; j < pull.rows(); ++j) workspace.shared.row(block.shared[j]) += pull.row(j);
  };

  if (!groups_.empty()) {
    whiten_groups(workspace);
    subtract_shifts();
  }
  workspace.shared.setZero();
  for (const Block& block : blocks_) {
    if (block.shared.empty() || block.group) continue;
    solve_block(block, block.first_point, workspace, true);
    add_pull(block, block.data->weight());
  }
  solve_shared(workspace);
  subtract_shifts();
  workspace.shared.setZero();
  for (const Block& block : blocks_) {
    if (block.group) continue;
    solve_block(block, block.first_point, workspace, with_weighted);
    if (!with_weighted) continue;
    get_rows(workspace.weighted, block) *= block.data->weight();
    if (!groups_.empty()) add_pull(block, 1);
  }
  if (with_weighted) weight_groups(workspace);
}

void Likelihood::solve_rows(const MatrixView& rows, const VectorView& offset, Vector* chi2, Matrix* weighted,
                            const Execution& execution) const {
  const double nanoseconds_per_item = 10 * double(rows.cols());
  const Index rows_per_thread = divide_rounding_up(
      rows.rows(), choose_thread_count(nanoseconds_per_item * double(rows.rows()), execution));
  parallel_for_ranges(rows.rows(), std::min<Index>(96, divide_rounding_up(rows_per_thread, 8) * 8),
                      nanoseconds_per_item, execution, "computing chi2", [&](Index first, Index count) {
                        Workspace workspace = allocate_workspace(count);
                        workspace.residuals = rows.middleRows(first, count).transpose().colwise() - offset;
                        solve_residuals(workspace, weighted != nullptr);
                        if (chi2) chi2->segment(first, count) = workspace.chi2;
                        if (weighted) weighted->middleRows(first, count) = workspace.weighted.transpose();
                      });
}

Vector Likelihood::compute_chi2(const MatrixView& predictions, const VectorView& data,
                                const Execution& execution) const {
  Vector result(predictions.rows());
  solve_rows(predictions, data, &result, nullptr, execution);
  return result;
}

Matrix Likelihood::apply_precision(Matrix rows, const Execution& execution) const {
  solve_rows(rows, Vector::Zero(rows.cols()), nullptr, &rows, execution);
  return rows;
}

}  // namespace pdfreweight
