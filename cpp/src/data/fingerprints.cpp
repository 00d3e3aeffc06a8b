#include "data/fingerprints.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <unordered_map>

#include "data/stacked.hpp"
#include "numerics/hash.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {
namespace {

/// A fit records about this many points, but samples no data set below `min_recorded_points`.
constexpr Index max_recorded_points = 2048, min_recorded_points = 32;

/// Keeps `bit_count` bits of the mantissa, so that the last digits of a sum of squares do not matter.
std::uint64_t round_mantissa(double value, int bit_count) {
  std::uint64_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return (bits + (std::uint64_t(1) << (51 - bit_count))) >> (52 - bit_count);
}

struct PointHashes {
  std::uint64_t value;
  std::uint32_t with_uncertainty, with_successor;

  bool is_sampled(int sampling_bits) const { return value % (std::uint64_t(1) << sampling_bits) == 0; }
};

/// Calls visit(index, hashes) for the sampled points, except Asimov points and those that do not count.
template <class Visit>
void for_each_hashed_point(const Dataset& data, int sampling_bits, Visit visit) {
  const double *values = data.values().data(), *central = data.predictions().row(0);
  for (Index i = 0, n_points = data.n_points(); i < n_points; ++i) {
    PointHashes hashes{mix_bits(round_mantissa(values[i], 30)), 0, 0};
    if (!hashes.is_sampled(sampling_bits) || values[i] == central[i]) continue;
    const double variance = data.compute_variance(i);
    if (std::isinf(variance)) continue;
    hashes.with_uncertainty = std::uint32_t(mix_bits(hashes.value ^ round_mantissa(variance, 12)));
    hashes.with_successor = i + 1 == n_points || values[i + 1] == values[i]
                                ? hashes.with_uncertainty
                                : std::uint32_t(mix_bits(~hashes.value ^ round_mantissa(values[i + 1], 30)));
    visit(i, hashes);
  }
}

std::string encode_entry(const Dataset& data, Index total_point_count, bool is_removal) {
  const Index quota =
      std::max(min_recorded_points, max_recorded_points * data.n_points() / total_point_count);
  int sampling_bits = 0;
  while (data.n_points() >> sampling_bits > quota) ++sampling_bits;
  std::string entry = (is_removal ? "removed " : "added ") + std::to_string(sampling_bits) + " ";
  const std::size_t prefix_size = entry.size();
  entry.reserve(prefix_size + 16 * std::size_t(data.n_points() >> sampling_bits));
  for_each_hashed_point(data, sampling_bits, [&](Index, const PointHashes& hashes) {
    const std::uint64_t bits = std::uint64_t(hashes.with_uncertainty) << 32 | hashes.with_successor;
    char digits[16];
    for (int k = 0; k < 16; ++k) digits[k] = "0123456789abcdef"[bits >> (60 - 4 * k) & 15];
    entry.append(digits, 16);
  });
  return entry.size() > prefix_size ? entry : "";
}

/// The entries of a set, indexed by hash. A later entry replaces an earlier one for the same point.
struct RecordedPoints {
  struct Entry {
    bool is_removal;
    int sampling_bits = 0;
    Index point_count = 0;
  };
  std::vector<Entry> entries;
  std::unordered_map<std::uint32_t, std::size_t> entry_by_uncertainty_hash, entry_by_successor_hash;

  explicit RecordedPoints(const Provenance& provenance) {
    for (const std::string& text : provenance.data_fingerprints) {
      const auto fields = split_text(text, ' ');
      const auto parse_integer = [&](std::string_view digits, int base) {
        std::uint32_t number = 0;
        const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
        if (error != std::errc() || end != digits.data() + digits.size()) throw_invalid_entry(provenance);
        return number;
      };
      if (fields.size() != 3 || fields[2].size() % 16 != 0 || parse_integer(fields[1], 10) > 40)
        throw_invalid_entry(provenance);
      for (std::size_t offset = 0; offset < fields[2].size(); offset += 16) {
        entry_by_uncertainty_hash[parse_integer(fields[2].substr(offset, 8), 16)] = entries.size();
        entry_by_successor_hash[parse_integer(fields[2].substr(offset + 8, 8), 16)] = entries.size();
      }
      entries.push_back(
          {fields[0] == "removed", int(parse_integer(fields[1], 10)), Index(fields[2].size() / 16)});
    }
  }

  [[noreturn]] static void throw_invalid_entry(const Provenance& provenance) {
    throw_input_error(provenance.set_name,
                      ": ReweightData in the .info file is damaged; restore or delete it");
  }
};

/// Such a value is unlikely to recur, with its uncertainty, in another measurement.
bool has_five_significant_digits(double value) {
  const double scaled = value * std::pow(10.0, 3 - std::floor(std::log10(std::abs(value))));
  return value != 0 && std::abs(scaled - std::round(scaled)) > 1e-6;
}

struct Overlap {
  Index point_count = 0, double_match_count = 0;
  bool has_precise_match = false;
};

}  // namespace

void check_new_to_set(const Prior& prior, const std::vector<Dataset>& datasets, bool is_removal) {
  const Provenance& provenance = prior.provenance();
  if (provenance.data_fingerprints.empty()) return;
  const RecordedPoints recorded(provenance);
  for (const Dataset& data : datasets) {
    std::map<std::size_t, Overlap> overlaps;  // by the index of the entry
    for_each_hashed_point(data, 0, [&](Index i, const PointHashes& hashes) {
      const auto by_uncertainty = recorded.entry_by_uncertainty_hash.find(hashes.with_uncertainty);
      const auto by_successor = recorded.entry_by_successor_hash.find(hashes.with_successor);
      const bool matches_uncertainty = by_uncertainty != recorded.entry_by_uncertainty_hash.end();
      const bool matches_successor = by_successor != recorded.entry_by_successor_hash.end();
      if (!matches_uncertainty && !matches_successor) return;
      const std::size_t entry_index = std::max(matches_uncertainty ? by_uncertainty->second : 0,
                                               matches_successor ? by_successor->second : 0);
      if (!hashes.is_sampled(recorded.entries[entry_index].sampling_bits)) return;
      Overlap& overlap = overlaps[entry_index];
      ++overlap.point_count;
      overlap.double_match_count +=
          matches_uncertainty && matches_successor && hashes.with_uncertainty != hashes.with_successor;
      overlap.has_precise_match |= matches_uncertainty && has_five_significant_digits(data.values()[i]);
    });
    for (const auto& [entry_index, overlap] : overlaps) {
      const RecordedPoints::Entry& entry = recorded.entries[entry_index];
      // Rounded points of different experiments may coincide, so a few such matches are not conclusive.
      const bool is_majority =
          2 * overlap.point_count > std::min(data.n_points() >> entry.sampling_bits, entry.point_count);
      const bool is_conclusive = is_majority || overlap.has_precise_match || overlap.double_match_count > 1;
      if (entry.is_removal != is_removal || !is_conclusive) continue;
      throw_input_error(data.label(), " has points that were already ",
                        is_removal ? "removed from " : "added to ", provenance.set_name,
                        ", as its .info file records, and they would count twice; cut them, ",
                        "or start from the set before that, with any `weight`");
    }
  }
}

Provenance build_fit_provenance(const Prior& prior, const std::vector<Dataset>& datasets, bool is_removal) {
  check_new_to_set(prior, datasets, is_removal);
  Provenance provenance{prior.provenance().set_name, prior.provenance().set_fingerprint, {}};
  const Index point_count = count_points(datasets);
  for (const Dataset& data : datasets) {
    std::string entry = encode_entry(data, point_count, is_removal);
    if (!entry.empty()) provenance.data_fingerprints.push_back(std::move(entry));
  }
  return provenance;
}

}  // namespace pdfreweight
