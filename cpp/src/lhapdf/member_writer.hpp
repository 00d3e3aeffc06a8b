// The member files of a new set.
#pragma once

#include "io/files.hpp"
#include "lhapdf/member_basis.hpp"

namespace pdfreweight {

/// Writes a file to `directory` for each new member of `basis`, with its knots and header. `target` is
/// the final path of the set, for file names and error messages.
void write_members(const MemberBasis& basis, const std::vector<Header>& headers, const fs::path& directory,
                   const fs::path& target, const Execution& execution);

}  // namespace pdfreweight
