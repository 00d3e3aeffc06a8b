// The order in which shared nuisance parameters are eliminated.
#pragma once

#include <optional>
#include <vector>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

/// The shared nuisance parameters of a quadratic form: `eliminated`, then `boundary`. Both are ascending.
struct FrontVariables {
  std::vector<Index> eliminated, boundary;

  Index size() const { return Index(eliminated.size() + boundary.size()); }

  /// The position of each of `systematics` among the variables, followed by those of `n_columns` more
  /// variables after the boundary.
  std::vector<Index> find_positions(const std::vector<Index>& systematics, Index n_columns = 0) const;
};

/// A binary tree of logarithmic depth over blocks of points, for the multifrontal method (Duff and Reid,
/// 1983). Each shared systematic is eliminated at the smallest subtree that holds all its blocks. Blocks that
/// share rare systematics are adjacent, so the size of a front is that of a group of data sets plus the
/// systematics that link the groups, and does not grow with the number of groups.
struct EliminationTree {
  struct Leaf {
    std::size_t dataset;             ///< non-decreasing over the leaves
    std::vector<Index> systematics;  ///< the shared ones
  };

  struct Node {
    /// `eliminated` is consecutive. `boundary` holds the subtree's systematics that an ancestor eliminates.
    FrontVariables variables;
    std::vector<std::size_t> children;
    std::optional<std::size_t> leaf;     ///< for a node without children
    std::optional<std::size_t> dataset;  ///< if all leaves of the subtree belong to one
    std::size_t parent_front = 0;        ///< the nearest ancestor that eliminates a systematic, or the top
  };

  EliminationTree() = default;

  /// `is_pinned` has an entry for each systematic. Only the top node eliminates the pinned ones. The leaves
  /// of each data set form a subtree.
  EliminationTree(const std::vector<Leaf>& leaves, const std::vector<bool>& is_pinned);

  const Node& get_top() const { return nodes.back(); }

  /// Children precede their parents. The top is the last, and has at most one child.
  std::vector<Node> nodes;

  /// The index that `nodes` use for each systematic of the constructor's arguments. The pinned ones are
  /// first, in their original order.
  std::vector<Index> new_indices;
};

}  // namespace pdfreweight
