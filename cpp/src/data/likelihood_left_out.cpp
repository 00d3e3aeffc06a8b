// The factors of all data sets but one.
#include <algorithm>

#include "data/reduction.hpp"
#include "numerics/parallel.hpp"

namespace pdfreweight {
namespace {

constexpr double max_cached_entries = 4e6;  // in all reduced forms

std::vector<Index> compute_union(const std::vector<Index>& a, const std::vector<Index>& b) {
  std::vector<Index> result;
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(result));
  return result;
}

/// Eliminates those of `systematics` that are not in `boundary`.
FrontVariables build_front(const std::vector<Index>& systematics, std::vector<Index> boundary) {
  FrontVariables variables{{}, std::move(boundary)};
  std::set_difference(systematics.begin(), systematics.end(), variables.boundary.begin(),
                      variables.boundary.end(), std::back_inserter(variables.eliminated));
  return variables;
}

}  // namespace

/// `outside` is the sum of all blocks outside the subtree at `index`, in the variables (`boundary`, v). The
/// recursion into each child adds the other one, so no form is subtracted. The priors of the systematics that
/// a data set has are added last, because they change when it is left out.
template <class Form>
void Likelihood::visit_left_out(Reduction<Form>& reduction, std::size_t index, Form outside,
                                const std::vector<Index>& boundary, const LeftOutVisitor& visitor) const {
  const EliminationTree::Node& node = tree_.nodes[index];
  const Execution& execution = reduction.execution;
  const std::vector<Index>& pinned = tree_.get_top().variables.eliminated;
  const auto rearrange_outside = [&](const FrontVariables& variables) {
    Form form(variables.size() + reduction.n_columns());
    form.add(outside, variables.find_positions(boundary, reduction.n_columns()), 1, execution);
    return form;
  };
  if (!node.dataset) {
    for (const int side : {0, 1}) {
      const std::size_t child = node.children[side], sibling = node.children[1 - side];
      const FrontVariables variables =
          build_front(compute_union(boundary, tree_.nodes[sibling].variables.boundary),
                      compute_union(pinned, tree_.nodes[child].variables.boundary));
      Form form = rearrange_outside(variables);
      reduction.add_subtree(sibling, variables, form);
      if (!variables.eliminated.empty()) form.eliminate(shared_prior_(variables.eliminated), execution);
      visit_left_out(reduction, child, std::move(form), variables.boundary, visitor);
    }
    return;
  }

  report_progress(execution, "leaving out data sets", Index(index), Index(tree_.nodes.size()));
  const std::size_t dataset = *node.dataset;
  const auto compute_prior = [&](const std::vector<Index>& systematics) {
    Vector prior(systematics.size());
    for (Index j = 0; j < prior.size(); ++j) prior[j] = compute_shared_prior(systematics[j], dataset);
    return prior;
  };
  const FrontVariables variables = build_front(boundary, pinned);
  if (!pinned.empty()) outside = rearrange_outside(variables);
  outside.eliminate(compute_prior(variables.eliminated), execution);

  const Vector pinned_prior = compute_prior(pinned);
  const Groups groups = build_groups_without(dataset, pinned_prior, reduction.design, execution);
  Index count = 0;
  for (const Block& block : blocks_) count += block.group || block.dataset == dataset ? 0 : block.n_points();
  for (const auto& group : groups) count += group->count_degrees_of_freedom();
  if (groups.empty() && !pinned.empty()) outside.eliminate(pinned_prior, execution);
  Matrix factor = outside.compute_factor(execution);
  if (!groups.empty()) factor = condition_on_groups(groups, factor, pinned_prior, execution).factor;
  visitor(dataset, factor, count);
}

void Likelihood::for_each_left_out(const Design& design, const LeftOutVisitor& visitor,
                                   const Execution& execution) const {
  if (blocks_.empty()) return;
  const auto visit_all = [&](auto outside) {
    Reduction<decltype(outside)> reduction{*this, design, execution};
    reduction.max_cached_size = Index(std::sqrt(max_cached_entries / double(blocks_.size())));
    reduction.cache.resize(tree_.nodes.size());
    const EliminationTree::Node& top = tree_.get_top();
    visit_left_out(reduction, top.children[0], std::move(outside), top.variables.eliminated, visitor);
  };
  const Index size = n_pinned() + design.chi2_scale.size();
  return needs_qr_ ? visit_all(QrForm(size)) : visit_all(GramForm(size));
}

}  // namespace pdfreweight
