// Data sets whose correlated uncertainties are given in blocks.
#include <algorithm>

#include "pdfreweight/dataset.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

void check_block_layout(const Dataset& data) {
  const Errors& errors = data.errors();
  if (!errors.correlated.empty() || !errors.covariance.empty())
    throw_input_error(data.label(), " has blocks, so correlated and covariance must be empty");
  Index point_count = 0;
  std::vector<bool> is_used(data.n_sources());
  for (const ErrorBlock& block : errors.blocks) {
    if (block.n_points <= 0 || block.correlated.cols() != Index(block.sources.size())) {
      throw_input_error(data.label(), ": the block at point ", point_count, " has ", block.n_points,
                        " points, ", block.correlated.cols(), " columns and ", block.sources.size(),
                        " sources; it needs points, and a source for each column");
    }
    Index previous = -1;
    for (const Index j : block.sources) {
      if (j <= std::exchange(previous, j) || j >= data.n_sources()) {
        throw_input_error(data.label(), ": the sources of the block at point ", point_count,
                          " must be ascending indices into the ", data.n_sources(), " source_names");
      }
      is_used[j] = true;
    }
    point_count += block.n_points;
  }
  if (point_count != data.n_points() || errors.uncorrelated.size() != data.n_points()) {
    throw_input_error(data.label(), " has ", data.n_points(), " points, but its blocks have ", point_count,
                      " and its uncorrelated errors ", errors.uncorrelated.size());
  }
  if (const auto unused = std::find(is_used.begin(), is_used.end(), false); unused != is_used.end())
    throw_input_error(data.label(), ": source ", unused - is_used.begin(), " is in no block");
}

}  // namespace

void Dataset::build_blocks(Measurement& data, const Execution& execution) const {
  Errors& errors = data.errors;
  if (errors.uncorrelated.size() == 0) errors.uncorrelated.setZero(n_points());
  check_source_lists(errors, n_sources());
  check_block_layout(*this);
  data.correlated_variance.resize(n_points());
  data.matrix_variance.setZero(n_points());
  Index first = 0;
  for (const ErrorBlock& block : errors.blocks) {
    const Index n = block.n_points;
    Errors block_errors{
        errors.uncorrelated.segment(first, n), block.correlated, block.covariance, {}, {}, errors.project};
    for (const Index j : block.sources) {
      block_errors.source_names.push_back(errors.source_names[j]);
      block_errors.multiplicative.push_back(errors.multiplicative[j]);
    }
    const auto part = std::make_shared<Measurement>(
        Measurement{data.name, data.origin, data.values.segment(first, n), std::move(block_errors), {}});
    part->first_point = first;
    Dataset(part, {}, weight_).check_errors(*part, execution);
    data.correlated_variance.segment(first, n) = part->correlated_variance;
    data.matrix_variance.segment(first, part->matrix_variance.size()) = part->matrix_variance;
    data.blocks.push_back(part);
    first += n;
  }
}

std::vector<Dataset> Dataset::split_blocks() const {
  if (data_->blocks.empty()) return {*this};
  const auto owner = std::make_shared<const SharedMatrix>(predictions_);
  std::vector<Dataset> parts;
  for (const auto& block : data_->blocks) {
    const SharedMatrix predictions(owner->row(0) + *block->first_point, owner->rows(), block->values.size(),
                                   owner->view().outerStride(), owner);
    parts.push_back(Dataset(block, predictions, weight_));
  }
  return parts;
}

}  // namespace pdfreweight
