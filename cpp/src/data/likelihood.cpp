#include "data/likelihood.hpp"

#include <cmath>

#include "data/reduction.hpp"
#include "numerics/factors.hpp"
#include "numerics/parallel.hpp"
#include "support/message.hpp"

namespace pdfreweight {

Likelihood::Likelihood(const std::vector<Dataset>& datasets, const Design& design,
                       const Execution& execution) {
  arrange_systematics(datasets, execution);
  build_tree();
  build_groups(design, execution);
  for (Block& block : blocks_) {
    if (!block.whitening.is_dense() || block.group) continue;
    const auto systematics = block.whitening.systematics().view();
    Matrix x(design.chi2_scale.size(), systematics.rows()),
        columns(systematics.rows(), systematics.cols() + x.rows());
    design.fill(*block.data, 0, x);
    columns.leftCols(systematics.cols()) = systematics;
    columns.rightCols(x.rows()) = x.transpose();
    block.whitened.resize(block.whitening.base().n_modes(), columns.cols());
    block.whitening.base().whiten(columns, block.whitened, execution);
  }
  // With fewer points than columns, as for a large replica set, the rows are smaller than their Gram matrix.
  const Index n_columns = design.chi2_scale.size();
  needs_qr_ = (n_columns > 128 && n_points() + Index(shared_.size()) < n_columns) ||
              !reduce_datasets<GramForm>(design, execution);
  if (needs_qr_) reduce_datasets<QrForm>(design, execution);
  if (!std::isfinite(factor_.squaredNorm())) {
    throw_input_error("chi2 overflows: some errors are far too small for their values; check their units");
  }
}

/// Returns false if `Form` would lose too many significant digits.
template <class Form>
bool Likelihood::reduce_datasets(const Design& design, const Execution& execution) {
  std::vector<Response> local(blocks_.size());
  fronts_.assign(tree_.nodes.size(), {});
  const auto store_elimination = [&](std::size_t index, const Elimination& elimination) {
    const std::optional<std::size_t> leaf = tree_.nodes[index].leaf;
    if (!leaf) {
      Front& front = fronts_[index];
      front.factor = compute_variance_factor(elimination.root, execution);
      front.slope = multiply_transposed(front.factor, elimination.coupling, execution);
      return;
    }
    if (blocks_.size() > 1)
      report_progress(execution, "reducing the data", Index(index + 1), Index(tree_.nodes.size()));
    Block& block = blocks_[*leaf];
    if (block.whitening.is_dense()) {
      // The base includes the local systematics: s = beta^T base^-1 r, with the variance 1 - beta^T base^-1
      // beta.
      const auto systematics = block.whitened.leftCols(block.whitening.n_local());
      local[*leaf] = {
          multiply_transposed(systematics, block.whitened.rightCols(elimination.coupling.cols()), execution),
          (1 - compute_squared_column_norms(systematics).array()).max(0.0)};
    } else {
      const Matrix& factor = block.local_factor = compute_variance_factor(elimination.root, execution);
      local[*leaf] = {multiply_transposed(factor, elimination.coupling, execution),
                      compute_squared_column_norms(factor)};
    }
    local[*leaf].variance /= block.data->weight();
  };

  const Index n_columns = design.chi2_scale.size();
  Reduction<Form> reduction{*this, design, execution, std::cref(store_elimination)};
  Form total(n_pinned() + n_columns);
  reduction.add_children(tree_.get_top(), tree_.get_top().variables, total);
  if (!reduction.is_accurate || !is_form_accurate(total, shared_prior_.head(n_pinned()), design))
    return false;

  nuisance_response_.resize(n_nuisances_, n_columns);
  nuisance_variance_.resize(n_nuisances_);
  Matrix shared_response(shared_.size(), n_columns);
  if (groups_.empty()) {
    total.eliminate({}, execution);  // makes the rows of a QrForm triangular
    factor_ = total.compute_factor(execution);
  } else {
    shared_response.topRows(n_pinned()) = reduce_groups(total.compute_factor(execution), execution);
  }
  substitute_shared(shared_response, execution);
  substitute_local(local, shared_response);
  return true;
}

/// f with f^T f the covariance of `systematics`, which must be variables of `front`.
Matrix Likelihood::select_joint_factor(std::size_t front, const std::vector<Index>& systematics) const {
  if (systematics.empty()) return {};
  const Matrix& factor = fronts_[front].joint_factor;
  return factor(Eigen::seqN(0, factor.rows()), tree_.nodes[front].variables.find_positions(systematics));
}

/// Back substitution from the top of the tree. It computes only the covariances within each front (Takahashi,
/// Fagan and Chen, 1973). `shared_response` holds the rows of the pinned systematics on entry.
void Likelihood::substitute_shared(Matrix& shared_response, const Execution& execution) {
  for (std::size_t index = fronts_.size(); index-- > 0;) {
    const EliminationTree::Node& node = tree_.nodes[index];
    const auto& [eliminated, boundary] = node.variables;
    if (eliminated.empty()) continue;
    Front& front = fronts_[index];
    const Index n = Index(eliminated.size()), n_boundary = Index(boundary.size());
    auto response = shared_response.middleRows(eliminated[0], n);
    if (&node != &tree_.get_top()) {
      const auto boundary_slope = front.slope.leftCols(n_boundary);
      response = front.slope.rightCols(response.cols());
      multiply_add(response, -1, boundary_slope, select_rows(shared_response, boundary));
      const Matrix boundary_factor = select_joint_factor(node.parent_front, boundary);
      front.joint_factor.setZero(n + boundary_factor.rows(), n + n_boundary);
      front.joint_factor.topLeftCorner(n, n) = front.factor;
      front.joint_factor.bottomLeftCorner(boundary_factor.rows(), n) =
          -multiply_matrices(boundary_factor, transpose_matrix(boundary_slope), execution);
      front.joint_factor.bottomRightCorner(boundary_factor.rows(), n_boundary) = boundary_factor;
    }
    const Vector variance = compute_squared_column_norms(front.joint_factor.leftCols(n));
    for (Index j = 0; j < n; ++j) {
      nuisance_response_.row(shared_[eliminated[j]].row) = response.row(j);
      nuisance_variance_[shared_[eliminated[j]].row] = variance[j];
    }
  }
}

void Likelihood::substitute_local(std::vector<Response>& local, const Matrix& shared_response) {
  for (std::size_t b = 0; b < blocks_.size(); ++b) {
    const Block& block = blocks_[b];
    if (block.group || block.whitening.n_local() == 0) continue;
    auto response = local[b].slope.rightCols(shared_response.cols());
    if (!block.shared.empty()) {
      const auto shared_slope = local[b].slope.leftCols(block.whitening.n_shared());
      multiply_add(response, -1, shared_slope, select_rows(shared_response, block.shared));
      local[b].variance += compute_squared_column_norms(
          multiply_matrices(select_joint_factor(block.front, block.shared), transpose_matrix(shared_slope)));
    }
    set_local_nuisances(block, response, local[b].variance);
  }
}

void Likelihood::set_local_nuisances(const Block& block, const MatrixView& response,
                                     const VectorView& variance) {
  for (Index j = 0; j < variance.size(); ++j) {
    nuisance_response_.row(block.rows[j]) = response.row(j);
    nuisance_variance_[block.rows[j]] = variance[j];
  }
}

Index Likelihood::n_points() const {
  Index count = 0;
  for (const Block& block : blocks_) count += block.n_points();
  return count;
}

}  // namespace pdfreweight
