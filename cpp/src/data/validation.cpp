#include "data/validation.hpp"

#include <array>
#include <cmath>
#include <map>
#include <set>

#include "data/stacked.hpp"
#include "members/checks.hpp"
#include "numerics/hash.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// Value, total uncertainty and central prediction.
using PointKey = std::array<double, 3>;

PointKey build_point_key(const Dataset& data, Index i) {
  return {data.values()[i], std::sqrt(data.compute_variance(i)), data.predictions().row(0)[i]};
}

/// A Bloom filter on the residuals, value - central prediction, that finds the points which may occur more
/// than once. It keeps nearly all unique points out of the exact comparison, which costs far more for each.
class RepetitionFilter {
 public:
  explicit RepetitionFilter(Index n_points) {
    std::size_t word_count = 1;
    while (Index(word_count) < n_points / 4) word_count *= 2;
    seen_.resize(word_count);
    repeated_.resize(word_count);
  }

  /// Returns an upper bound on the number of points of `data` that were inserted before.
  Index insert_points(const Dataset& data) {
    const double *values = data.values().data(), *central = data.predictions().row(0);
    Index hit_count = 0;
    for (Index i = 0, n_points = data.n_points(); i < n_points; ++i) {
      if (values[i] == central[i]) continue;
      const auto [word, mask] = locate_residual(values[i] - central[i]);
      if ((seen_[word] & mask) == mask) repeated_[word] |= mask, ++hit_count;
      seen_[word] |= mask;
    }
    return hit_count;
  }

  /// False for Asimov pseudodata, whose residual is zero.
  bool may_be_repeated(double residual) const {
    const auto [word, mask] = locate_residual(residual);
    return residual != 0 && (repeated_[word] & mask) == mask;
  }

 private:
  /// The index of a word, and a mask of up to three bits in it.
  std::pair<std::size_t, std::uint64_t> locate_residual(double residual) const {
    const std::uint64_t hash = update_hash(0, residual), one = 1;
    return {hash & (seen_.size() - 1),
            one << (hash >> 58) | one << (hash >> 52 & 63) | one << (hash >> 46 & 63)};
  }

  std::vector<std::uint64_t> seen_, repeated_;
};

/// Inserts all points into `filter`. Returns false if its hit counts already rule out an overlap.
bool screen_for_overlap(const std::vector<Dataset>& datasets, RepetitionFilter& filter) {
  bool may_overlap = false;
  Index min_point_count = datasets[0].n_points();
  std::set<std::string_view> origins;
  for (const Dataset& data : datasets) {
    min_point_count = std::min(min_point_count, data.n_points());
    const bool is_origin_repeated = !data.origin().empty() && !origins.insert(data.origin()).second;
    may_overlap |= 2 * filter.insert_points(data) > (is_origin_repeated ? 0 : min_point_count);
  }
  return may_overlap;
}

std::string format_dataset_name(const std::vector<Dataset>& datasets, std::size_t index) {
  return datasets[index].name().empty() ? format_message("data set ", index + 1) : datasets[index].name();
}

}  // namespace

void check_counted_once(const std::vector<Dataset>& datasets) {
  if (datasets.size() < 2) return;
  RepetitionFilter filter(count_points(datasets));
  if (!screen_for_overlap(datasets, filter)) return;

  std::map<PointKey, std::size_t> first_dataset_indices;
  for (std::size_t index = 0; index < datasets.size(); ++index) {
    const Dataset& data = datasets[index];
    std::map<std::size_t, Index> shared_counts;  // by the index of an earlier data set
    for (Index i = 0; i < data.n_points(); ++i) {
      if (!filter.may_be_repeated(data.values()[i] - data.predictions().row(0)[i])) continue;
      const std::size_t first_index =
          first_dataset_indices.emplace(build_point_key(data, i), index).first->second;
      if (first_index != index) ++shared_counts[first_index];
    }
    for (const auto& [other_index, shared_count] : shared_counts) {
      const Dataset& other = datasets[other_index];
      const bool has_same_origin = !data.origin().empty() && data.origin() == other.origin();
      if (!has_same_origin && 2 * shared_count <= std::min(data.n_points(), other.n_points())) continue;
      throw_input_error(format_dataset_name(datasets, other_index), " and ",
                        format_dataset_name(datasets, index), " have ", shared_count,
                        " of their points in common, which would count twice; give each point once, and any "
                        "greater weight with `weight`");
    }
  }
}

void check_datasets(const Prior& prior, const std::vector<Dataset>& datasets) {
  for (const Dataset& data : datasets) {
    check_member_count(data.predictions().view(), prior.layout().n_members(), 1 + prior.n_fitted(),
                       "the prediction for " + data.label());
  }
  check_counted_once(datasets);
}

}  // namespace pdfreweight
