// The strong coupling that a member's metadata define.
#pragma once

#include "pdfreweight/pdf_set.hpp"

namespace pdfreweight {

struct CouplingTable {
  Vector q, values;
};

/// Reads AlphaS_Qs and AlphaS_Vals. Throws InputError unless they can be interpolated.
CouplingTable read_coupling_table(const PDFSet& set, Index member);

/// AlphaS_Type in lower case.
std::string get_coupling_type(const PDFSet& set, Index member);

}  // namespace pdfreweight
