// The reduction of the data sets that belong to a JointGroup.
#include <algorithm>
#include <map>
#include <numeric>

#include "data/likelihood.hpp"
#include "numerics/factors.hpp"
#include "support/message.hpp"

namespace pdfreweight {

/// The groups are the connected components of the singular blocks, where a shared systematic is an edge.
void Likelihood::build_groups(const Design& design, const Execution& execution) {
  const auto needs_group = [](const Block& block) { return block.whitening.needs_group(); };
  if (std::none_of(blocks_.begin(), blocks_.end(), needs_group)) return;
  std::vector<Index> parents(shared_.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto find_root = [&](Index j) {
    while (parents[j] != j) j = parents[j] = parents[parents[j]];
    return j;
  };
  std::vector<int> member_counts(shared_.size());
  for (const Block& block : blocks_) {
    if (!needs_group(block)) continue;
    for (const Index j : block.shared) {
      const Index root = find_root(block.shared[0]);
      parents[find_root(j)] = root;
      ++member_counts[j];
    }
  }
  std::map<Index, std::vector<std::size_t>> components;
  for (std::size_t d = 0; d < blocks_.size(); ++d) {
    if (needs_group(blocks_[d])) components[find_root(blocks_[d].shared[0])].push_back(d);
  }

  for (const auto& component : components) {
    groups_.push_back(build_group(component.second, shared_prior_, design, execution));
    const JointGroup& group = *groups_.back();
    bool allows_projection = false;
    for (const JointGroup::Member& member : group.members) {
      blocks_[member.block].group = &group;
      blocks_[member.block].n_projected_out = member.n_projected_out;
      allows_projection = allows_projection || member.data->errors().project;
    }
    const bool shares_outside = std::any_of(group.shared.begin(), group.shared.end(), [&](Index j) {
      return member_counts[j] < shared_[j].block_count;
    });
    if (group.is_indefinite && shares_outside && !allows_projection) {
      throw_input_error(
          group.members[0].data->label(),
          ": the covariance without the shared systematics has a negative variance, as happens "
          "when a table was rounded or mistyped. Check the table, or drop the negative variance "
          "with `project=True`");
    }
  }
}

std::shared_ptr<const JointGroup> Likelihood::build_group(const std::vector<std::size_t>& block_indices,
                                                          const Vector& shared_prior, const Design& design,
                                                          const Execution& execution) const {
  std::vector<JointGroup::Member> members;
  Index n_points = 0;
  for (const std::size_t d : block_indices) {
    const Block& block = blocks_[d];
    members.push_back({d, block.data, block.whitening.systematics(), block.shared});
    n_points += block.data->n_points();
  }
  Matrix rows(std::exchange(n_points, 0), design.chi2_scale.size());
  for (const JointGroup::Member& member : members) {
    Matrix columns(rows.cols(), member.data->n_points());
    design.fill(*member.data, 0, columns);
    rows.middleRows(std::exchange(n_points, n_points + columns.cols()), columns.cols()) = columns.transpose();
  }
  return std::make_shared<const JointGroup>(std::move(members), shared_prior, std::move(rows), execution);
}

/// A group is rebuilt only if it loses a member, or if the prior of its systematics changes.
Likelihood::Groups Likelihood::build_groups_without(std::size_t excluded_dataset, const Vector& shared_prior,
                                                    const Design& design, const Execution& execution) const {
  Groups groups;
  for (const auto& group : groups_) {
    std::vector<std::size_t> block_indices;
    for (const JointGroup::Member& member : group->members) {
      if (blocks_[member.block].dataset != excluded_dataset) block_indices.push_back(member.block);
    }
    if (block_indices.size() == group->members.size() &&
        shared_prior(group->shared) == shared_prior_(group->shared)) {
      groups.push_back(group);
    } else if (!block_indices.empty()) {
      groups.push_back(build_group(block_indices, shared_prior, design, execution));
    }
  }
  return groups;
}

/// Substitutes s = mean v + latent_map^T t into `other_factor`, the factor in (-s, v) of the data sets
/// outside the groups, adds |t|^2 and the groups' |z|^2, and eliminates t.
Likelihood::Conditioning Likelihood::condition_on_groups(const Groups& groups, const Matrix& other_factor,
                                                         const Vector& shared_prior,
                                                         const Execution& execution) {
  const Index n_shared = shared_prior.size(), n_columns = other_factor.cols() - n_shared;
  Index n_latent = n_shared, n_modes = 0;
  for (const auto& group : groups) {
    n_latent += group->conditional_factor.rows() - Index(group->shared.size());
    n_modes += group->whitened.rows();
  }
  Conditioning result{Matrix::Zero(n_shared, n_columns), Matrix::Zero(n_latent, n_shared), {}, {}};
  Matrix rows = Matrix::Zero(n_latent + other_factor.rows() + n_modes, n_latent + n_columns);
  std::vector<bool> is_grouped(n_shared);
  Index latent_index = 0, row_index = n_latent + other_factor.rows();
  for (const auto& group : groups) {
    const Matrix& factor = group->conditional_factor;
    const Matrix mean = multiply_transposed(group->get_shared_gain(), group->whitened, execution);
    for (Index j = 0; j < mean.rows(); ++j) {
      const Index index = group->shared[j];
      result.mean.row(index) = mean.row(j);
      result.latent_map.col(index).segment(latent_index, factor.rows()) =
          factor.col(factor.cols() - mean.rows() + j);
      is_grouped[index] = true;
    }
    rows.block(row_index, n_latent, group->whitened.rows(), n_columns) = group->whitened;
    latent_index += factor.rows();
    row_index += group->whitened.rows();
  }
  for (Index j = 0; j < n_shared; ++j) {
    if (!is_grouped[j]) result.latent_map(latent_index++, j) = 1 / std::sqrt(shared_prior[j]);
  }

  const auto shared_columns = other_factor.leftCols(n_shared);
  auto other_rows = rows.middleRows(n_latent, other_factor.rows());
  rows.diagonal().head(n_latent).setOnes();
  other_rows.leftCols(n_latent) =
      multiply_matrices(shared_columns, transpose_matrix(result.latent_map), execution);
  other_rows.rightCols(n_columns) =
      other_factor.rightCols(n_columns) - multiply_matrices(shared_columns, result.mean, execution);
  rows = compute_triangular_factor(std::move(rows), execution);
  result.latent = {rows.topLeftCorner(n_latent, n_latent), rows.topRightCorner(n_latent, n_columns)};
  result.factor = rows.bottomRightCorner(rows.rows() - n_latent, n_columns);
  return result;
}

/// Sets F, the factors of the pinned nuisance parameters and the responses of the members' local ones.
/// Returns the response of the pinned ones.
Matrix Likelihood::reduce_groups(const Matrix& other_factor, const Execution& execution) {
  Conditioning conditioning =
      condition_on_groups(groups_, other_factor, shared_prior_.head(n_pinned()), execution);
  factor_ = std::move(conditioning.factor);
  latent_factor_ = compute_variance_factor(conditioning.latent.root, execution);
  const Matrix& shared_factor = fronts_.back().joint_factor =
      multiply_matrices(latent_factor_, conditioning.latent_map, execution);
  const Matrix& coupling = conditioning.latent.coupling;
  const Matrix shared_response = conditioning.mean + multiply_transposed(shared_factor, coupling, execution);

  // beta^T C^-1 r of the data sets outside the groups, as a function of v.
  const Index n_columns = factor_.cols();
  const Matrix& shared_columns = pinned_columns_ = other_factor.leftCols(n_pinned());
  const Matrix pull = multiply_transposed(
      shared_columns,
      Matrix(other_factor.rightCols(n_columns) - multiply_matrices(shared_columns, shared_response)));

  Index first_latent = 0;
  for (const auto& group : groups_) {
    const Index n_latent = group->conditional_factor.rows();
    const Matrix factor = multiply_matrices(latent_factor_.middleCols(first_latent, n_latent),
                                            group->conditional_factor, execution);
    const Matrix response = multiply_transposed(group->gain, group->whitened, execution) +
                            multiply_transposed(factor, coupling, execution);
    const Vector variance = compute_squared_column_norms(factor);
    Matrix weighted(group->design.rows(), n_columns);
    group->covariance.whiten_transposed(
        Matrix(group->whitened -
               multiply_matrices(group->get_shared_gain(), select_rows(pull, group->shared))),
        weighted);
    Index first_local = 0;
    for (const JointGroup::Member& member : group->members) {
      Block& block = blocks_[member.block];
      const Index n = member.data->n_points(), n_local = member.n_local();
      set_local_nuisances(block, response.middleRows(first_local, n_local),
                          variance.segment(first_local, n_local));
      block.weighted_residuals = weighted.middleRows(member.first_point, n);
      block.shifted_residuals =
          group->design.middleRows(member.first_point, n) -
          multiply_matrices(member.systematics.view().rightCols(Index(member.shared.size())),
                            select_rows(shared_response, member.shared));
      first_local += n_local;
    }
    first_latent += n_latent;
  }
  return shared_response;
}

/// The shared systematics carry the statistical errors of the members too, so the members pool their shares
/// of the penalty, and divide the sum by their degrees of freedom.
double Likelihood::compute_member_penalty(const Block& block, const Vector& v) const {
  double penalty = 0, weighted_count = 0;
  for (const JointGroup::Member& member : block.group->members) {
    const Block& other = blocks_[member.block];
    penalty += other.data->weight() * compute_shared_penalty(other, compute_nuisance_values(other, v));
    weighted_count += other.data->weight() * double(other.n_points());
  }
  return block.n_points() > 0 ? penalty * double(block.n_points()) / weighted_count : 0;
}

double Likelihood::compute_member_chi2(const Block& block, const Vector& v) const {
  const double base_chi2 =
      multiply_vector(block.weighted_residuals, v).dot(multiply_vector(block.shifted_residuals, v));
  return base_chi2 / block.data->weight() + compute_member_penalty(block, v);
}

}  // namespace pdfreweight
