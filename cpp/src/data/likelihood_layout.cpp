// The division of the data sets into blocks, and of their systematics into local and shared ones.
#include <unordered_map>

#include "data/likelihood.hpp"

namespace pdfreweight {

void Likelihood::arrange_systematics(const std::vector<Dataset>& datasets, const Execution& execution) {
  std::unordered_map<std::string_view, int> use_counts;
  std::unordered_map<std::string_view, Index> indices;
  for (const Dataset& data : datasets) {
    n_unshared_ += data.n_sources();
    if (datasets.size() == 1) break;
    for (const std::string& name : data.errors().source_names) {
      const int use_count = name.empty() ? 1 : ++use_counts[name];
      if (use_count == 2) indices.emplace(name, Index(indices.size())), --n_unshared_;
      if (use_count >= 2) --n_unshared_;
    }
  }
  n_nuisances_ = n_unshared_ + Index(indices.size());
  for (Index row = n_unshared_; row < n_nuisances_; ++row) shared_.push_back({row});

  datasets_.reserve(datasets.size()), blocks_.reserve(datasets.size());
  Index next_row = 0;
  for (const Dataset& data : datasets) {
    const Errors& errors = data.errors();
    std::vector<Systematic> systematics(data.n_sources(), {0, -1, errors.blocks.empty() ? 1 : 0});
    for (const ErrorBlock& block : errors.blocks) {
      for (const Index j : block.sources) ++systematics[j].block_count;
    }
    for (Index j = 0; j < data.n_sources(); ++j) {
      Systematic& systematic = systematics[j];
      const auto found = indices.find(errors.source_names[j]);
      systematic.row = found == indices.end() ? next_row++ : n_unshared_ + found->second;
      if (found != indices.end()) {
        systematic.shared_index = found->second;
      } else if (systematic.block_count > 1) {
        systematic.shared_index = Index(shared_.size());
        shared_.push_back({systematic.row});
      } else {
        continue;
      }
      shared_[systematic.shared_index].datasets.push_back(datasets_.size());
      shared_[systematic.shared_index].block_count += systematic.block_count;
    }

    datasets_.push_back(
        {&data, blocks_.size(), blocks_.size() + std::max<std::size_t>(1, errors.blocks.size())});
    if (errors.blocks.empty()) {
      add_block(data, systematics, execution);
      continue;
    }
    const auto& parts = datasets_.back().parts =
        std::make_shared<const std::vector<Dataset>>(data.split_blocks());
    for (std::size_t b = 0; b < parts->size(); ++b) {
      std::vector<Systematic> block_systematics;
      for (const Index j : errors.blocks[b].sources) block_systematics.push_back(systematics[j]);
      add_block((*parts)[b], block_systematics, execution);
    }
  }
}

void Likelihood::add_block(const Dataset& data, const std::vector<Systematic>& systematics,
                           const Execution& execution) {
  std::vector<Index> order, rows, shared, block_counts;
  order.reserve(systematics.size()), rows.reserve(systematics.size());
  for (const bool is_shared : {false, true}) {
    for (std::size_t j = 0; j < systematics.size(); ++j) {
      const Systematic& systematic = systematics[j];
      if ((systematic.shared_index >= 0) != is_shared) continue;
      order.push_back(Index(j)), rows.push_back(systematic.row);
      if (is_shared)
        shared.push_back(systematic.shared_index), block_counts.push_back(systematic.block_count);
    }
  }
  Whitening whitening(data, order, Index(order.size() - shared.size()), execution);
  const Index first_point =
                  blocks_.empty() ? 0 : blocks_.back().first_point + blocks_.back().data->n_points(),
              n_projected_out = whitening.base().n_projected_out();
  blocks_.push_back({&data, datasets_.size() - 1, std::move(order), std::move(rows), std::move(shared),
                     std::move(block_counts), std::move(whitening), first_point, n_projected_out});
}

/// Renumbers the shared systematics as the tree does.
void Likelihood::build_tree() {
  std::vector<EliminationTree::Leaf> leaves;
  leaves.reserve(blocks_.size());
  std::vector<bool> is_pinned(shared_.size());
  for (const Block& block : blocks_) {
    leaves.push_back({block.dataset, block.shared});
    if (!block.whitening.needs_group()) continue;
    for (const Index j : block.shared) is_pinned[j] = true;
  }
  tree_ = EliminationTree(leaves, is_pinned);
  for (Block& block : blocks_) {
    for (Index& j : block.shared) j = tree_.new_indices[j];
  }
  std::vector<SharedSystematic> shared(shared_.size());
  for (std::size_t j = 0; j < shared.size(); ++j) shared[tree_.new_indices[j]] = std::move(shared_[j]);
  shared_ = std::move(shared);
  shared_prior_.resize(Index(shared_.size()));
  for (Index j = 0; j < shared_prior_.size(); ++j) shared_prior_[j] = compute_shared_prior(j, std::nullopt);
  for (const EliminationTree::Node& node : tree_.nodes) {
    if (node.leaf) blocks_[*node.leaf].front = node.parent_front;
  }
}

/// The weight of s^2 is the mean of its data sets' weights. It is arbitrary if no data set remains.
double Likelihood::compute_shared_prior(Index systematic, std::optional<std::size_t> excluded_dataset) const {
  double weight = 0, count = 0;
  for (const std::size_t d : shared_[systematic].datasets) {
    if (d != excluded_dataset) weight += datasets_[d].data->weight(), ++count;
  }
  return count > 0 ? weight / count : 1;
}

}  // namespace pdfreweight
