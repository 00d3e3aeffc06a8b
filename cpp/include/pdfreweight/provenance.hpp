// Which set a prior or a mixing matrix belongs to, and which data it has seen.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

struct PDFREWEIGHT_API Provenance {
  /// Of the original set. The fingerprint is PDFSet::fingerprint(), or 0 if the set is not known.
  std::string set_name;
  std::uint64_t set_fingerprint = 0;

  /// An entry for each data set that was added or removed, oldest first, with hashes of its points. For a
  /// prior they are those that its set records, and for a mixing matrix those that it adds to them.
  std::vector<std::string> data_fingerprints;

  /// Throws InputError if the original set is known and has another fingerprint.
  void check_same_set(const std::string& name, std::uint64_t fingerprint) const;
};

}  // namespace pdfreweight
