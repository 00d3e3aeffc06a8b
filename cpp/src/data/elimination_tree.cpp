#include "data/elimination_tree.hpp"

#include <algorithm>
#include <list>
#include <numeric>

namespace pdfreweight {
namespace {

using Leaves = std::vector<EliminationTree::Leaf>;

/// Merges the leaves of each systematic into one list, from the rarest systematic to the most common. The
/// leaves of a data set are merged among themselves first, so they stay adjacent.
std::vector<std::size_t> order_leaves(const Leaves& leaves, const std::vector<bool>& is_pinned) {
  std::vector<std::size_t> order(leaves.size());
  std::iota(order.begin(), order.end(), 0);
  if (is_pinned.empty()) return order;

  std::vector<std::vector<std::size_t>> users(is_pinned.size());
  std::vector<std::list<std::size_t>> clusters;
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    clusters.push_back({leaf});
    for (const Index j : leaves[leaf].systematics) {
      if (!is_pinned[j]) users[j].push_back(leaf);
    }
  }
  std::stable_sort(users.begin(), users.end(), [](auto& a, auto& b) { return a.size() < b.size(); });

  std::vector<std::size_t> parents = std::exchange(order, {});
  const auto find_root = [&](std::size_t leaf) {
    while (parents[leaf] != leaf) leaf = parents[leaf] = parents[parents[leaf]];
    return leaf;
  };
  const auto merge_clusters = [&](std::size_t leaf, std::size_t other_leaf) {
    const std::size_t root = find_root(leaf), other_root = find_root(other_leaf);
    if (root == other_root) return;
    clusters[root].splice(clusters[root].end(), clusters[other_root]);
    parents[other_root] = root;
  };
  const auto merge_users = [&](bool across_datasets) {
    for (const std::vector<std::size_t>& list : users) {
      for (std::size_t i = 1; i < list.size(); ++i) {
        if (across_datasets || leaves[list[i - 1]].dataset == leaves[list[i]].dataset)
          merge_clusters(list[i - 1], list[i]);
      }
    }
  };
  merge_users(false);
  for (std::size_t leaf = 1; leaf < leaves.size(); ++leaf) {
    if (leaves[leaf - 1].dataset == leaves[leaf].dataset) merge_clusters(leaf - 1, leaf);
  }
  merge_users(true);
  for (const auto& cluster : clusters) order.insert(order.end(), cluster.begin(), cluster.end());
  return order;
}

/// Bisects the ordered leaves recursively. The nodes hold the systematics' original indices.
class TreeBuilder {
 public:
  TreeBuilder(const Leaves& leaves, const std::vector<bool>& is_pinned, EliminationTree& tree)
      : leaves_(leaves),
        order_(order_leaves(leaves, is_pinned)),
        spans_(is_pinned.size(), {leaves.size(), 0}),
        crossing_counts_(leaves.size() + 1),
        nodes_(tree.nodes) {
    for (std::size_t position = 0; position < order_.size(); ++position) {
      for (const Index j : leaves[order_[position]].systematics)
        spans_[j] = {std::min(spans_[j].first, position), position + 1};
    }
    for (std::size_t j = 0; j < spans_.size(); ++j) {
      if (is_pinned[j]) {
        spans_[j].second = leaves.size() + 1;
      } else {
        ++crossing_counts_[spans_[j].first + 1], --crossing_counts_[spans_[j].second];
      }
    }
    std::partial_sum(crossing_counts_.begin(), crossing_counts_.end(), crossing_counts_.begin());
  }

  /// Returns the index of the node for the positions [first, end).
  std::size_t add_subtree(std::size_t first, std::size_t end) {
    EliminationTree::Node node;
    if (get_dataset(first) == get_dataset(end - 1)) node.dataset = get_dataset(first);
    std::vector<Index> systematics;
    if (end - first == 1) {
      node.leaf = order_[first];
      systematics = leaves_[order_[first]].systematics;
      std::sort(systematics.begin(), systematics.end());
    } else {
      const std::size_t middle = choose_split(first, end);
      node.children = {add_subtree(first, middle), add_subtree(middle, end)};
      const auto &left = nodes_[node.children[0]].variables.boundary,
                 &right = nodes_[node.children[1]].variables.boundary;
      std::set_union(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(systematics));
    }
    for (const Index j : systematics) {
      const bool is_internal = first <= spans_[j].first && spans_[j].second <= end;
      (is_internal ? node.variables.eliminated : node.variables.boundary).push_back(j);
    }
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }

 private:
  std::size_t get_dataset(std::size_t position) const { return leaves_[order_[position]].dataset; }

  /// The position in the middle half of the candidates that the fewest systematics cross.
  std::size_t choose_split(std::size_t first, std::size_t end) const {
    const bool is_one_dataset = get_dataset(first) == get_dataset(end - 1);
    std::vector<std::size_t> candidates;
    for (std::size_t position = first + 1; position < end; ++position) {
      if (is_one_dataset || get_dataset(position - 1) != get_dataset(position))
        candidates.push_back(position);
    }
    const auto compute_cost = [&](std::size_t position) {
      return std::pair(crossing_counts_[position], std::abs(Index(2 * position) - Index(first + end)));
    };
    const Index margin = Index(candidates.size() / 4);
    return *std::min_element(candidates.begin() + margin, candidates.end() - margin,
                             [&](std::size_t a, std::size_t b) { return compute_cost(a) < compute_cost(b); });
  }

  const Leaves& leaves_;
  std::vector<std::size_t> order_;
  std::vector<std::pair<std::size_t, std::size_t>> spans_;  ///< each systematic's positions [first, end)
  std::vector<Index> crossing_counts_;                      ///< of the split before each position
  std::vector<EliminationTree::Node>& nodes_;
};

}  // namespace

std::vector<Index> FrontVariables::find_positions(const std::vector<Index>& systematics,
                                                  Index n_columns) const {
  std::vector<Index> positions(systematics.size() + n_columns);
  const auto end = std::transform(systematics.begin(), systematics.end(), positions.begin(), [&](Index j) {
    const auto found = std::lower_bound(eliminated.begin(), eliminated.end(), j);
    if (found != eliminated.end() && *found == j) return found - eliminated.begin();
    return Index(eliminated.size()) +
           (std::lower_bound(boundary.begin(), boundary.end(), j) - boundary.begin());
  });
  std::iota(end, positions.end(), size());
  return positions;
}

EliminationTree::EliminationTree(const std::vector<Leaf>& leaves, const std::vector<bool>& is_pinned)
    : new_indices(is_pinned.size()) {
  nodes.reserve(2 * leaves.size());
  Node top;
  if (!leaves.empty()) top.children = {TreeBuilder(leaves, is_pinned, *this).add_subtree(0, leaves.size())};

  Index count = 0;
  for (std::size_t j = 0; j < is_pinned.size(); ++j) {
    if (is_pinned[j]) top.variables.eliminated.push_back(new_indices[j] = count++);
  }
  for (Node& node : nodes) {
    for (Index& j : node.variables.eliminated) new_indices[j] = count, j = count++;
  }
  for (Node& node : nodes) {
    for (Index& j : node.variables.boundary) j = new_indices[j];
    std::sort(node.variables.boundary.begin(), node.variables.boundary.end());
  }
  top.parent_front = nodes.size();
  nodes.push_back(std::move(top));
  for (std::size_t index = nodes.size(); index-- > 0;) {
    const Node& node = nodes[index];
    for (const std::size_t child : node.children)
      nodes[child].parent_front = node.variables.eliminated.empty() ? node.parent_front : index;
  }
}

}  // namespace pdfreweight
