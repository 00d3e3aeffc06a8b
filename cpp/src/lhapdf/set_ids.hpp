// Lookup of a set by its LHAPDF ID.
#pragma once

#include <optional>
#include <vector>

#include "io/files.hpp"

namespace pdfreweight {

struct SetMember {
  std::string set_name;
  Index member;
};

/// Returns the value of `text` if it consists of one to nine decimal digits.
std::optional<Index> parse_decimal_index(std::string_view text);

/// Resolves `id` with the pdfsets.index files in `directories` and the SetIndex of the sets installed there.
/// The set is not installed if only an index file lists it. Throws InputError if `id` is ambiguous.
std::optional<SetMember> resolve_set_id(Index id, const std::vector<fs::path>& directories);

}  // namespace pdfreweight
