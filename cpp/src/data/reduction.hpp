// The recursion over the elimination tree, which the reduction and the leave-one-out factors have in common.
#pragma once

#include <type_traits>

#include "data/likelihood.hpp"

namespace pdfreweight {

/// Whether `form` retains eight significant digits after an elimination with `prior`.
template <class Form>
bool is_form_accurate([[maybe_unused]] const Form& form, [[maybe_unused]] const Vector& prior,
                      [[maybe_unused]] const Design& design) {
  if constexpr (std::is_same_v<Form, GramForm>) {
    constexpr double max_gram_entry = 1e8;
    const auto scale = form.column_scale().array();
    return (scale.head(prior.size()) <= max_gram_entry * prior.array()).all() &&
           (scale.tail(design.chi2_scale.size()) <= max_gram_entry * design.chi2_scale.array()).all();
  }
  return true;
}

template <class Form>
struct Likelihood::Reduction {
  const Likelihood& likelihood;
  const Design& design;
  const Execution& execution;

  /// If set, it receives the elimination of each node, and the recursion stops at an inaccurate form.
  std::function<void(std::size_t node, const Elimination&)> on_elimination = {};
  bool is_accurate = true;

  /// The reduced forms of up to `max_cached_size` variables are kept, by node.
  Index max_cached_size = -1;
  std::vector<std::optional<Form>> cache = {};

  Index n_columns() const { return design.chi2_scale.size(); }

  /// Adds the form of the subtree at `index`, minimised over its internal nuisance parameters, to `sum`,
  /// whose variables are (`variables`, v).
  void add_subtree(std::size_t index, const FrontVariables& variables, Form& sum) {
    const EliminationTree::Node& node = likelihood.tree_.nodes[index];
    const Block* block = node.leaf ? &likelihood.blocks_[*node.leaf] : nullptr;
    if (!is_accurate || (block && block->group)) return;
    if (!block && node.variables.eliminated.empty()) return add_children(node, variables, sum);

    const std::vector<Index> positions =
        variables.find_positions(block ? block->shared : node.variables.boundary, n_columns());
    std::optional<Form> uncached;
    std::optional<Form>& form = Index(positions.size()) <= max_cached_size ? cache[index] : uncached;
    if (!form) form = reduce_node(index, block);
    if (form) sum.add(*form, positions, block ? block->data->weight() : 1, execution);
  }

  void add_children(const EliminationTree::Node& node, const FrontVariables& variables, Form& sum) {
    for (const std::size_t child : node.children) add_subtree(child, variables, sum);
  }

  std::optional<Form> reduce_node(std::size_t index, const Block* block) {
    const EliminationTree::Node& node = likelihood.tree_.nodes[index];
    Form form = block ? build_form(*block) : Form(node.variables.size() + n_columns());
    add_children(node, node.variables, form);
    const Vector prior = block ? Vector(Vector::Ones(block->n_eliminated()))
                               : Vector(likelihood.shared_prior_(node.variables.eliminated));
    if (on_elimination) is_accurate = is_accurate && is_form_accurate(form, prior, design);
    if (!is_accurate) return std::nullopt;
    const Elimination elimination = form.eliminate(prior, execution);
    if (on_elimination) on_elimination(index, elimination);
    return form;
  }

  /// The variables are (local nuisance parameters that are not in the base, shared nuisance parameters, v).
  Form build_form(const Block& block) const {
    const Whitening& whitening = block.whitening;
    const Index size = block.n_eliminated() + whitening.n_shared() + n_columns();
    if (whitening.is_dense()) {
      const auto copy_rows = [&](Index first, Panels& slice) {
        slice.pack_at(0, block.whitened.rightCols(size).middleRows(first, slice.depth()));
      };
      return Form(block.whitened.rows(), size, copy_rows, execution);
    }
    const auto fill = [&](Index first, Panels& slice) {
      const double* scales = whitening.inverse_errors().data() + first;
      Matrix x(n_columns(), slice.depth());
      design.fill(*block.data, first, x);
      slice.pack_at(0, whitening.systematics().view().middleRows(first, slice.depth()), scales);
      slice.pack_transposed_at(size - n_columns(), x, scales);
    };
    return Form(block.data->n_points(), size, std::cref(fill), execution);
  }
};

}  // namespace pdfreweight
