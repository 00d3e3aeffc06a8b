// The member layout that an .info file declares.
#pragma once

#include "pdfreweight/pdf_set.hpp"

namespace pdfreweight {

/// Throws InputError if the file's ErrorType or ErrorConfLevel is invalid. Such a set loads, as it does in
/// LHAPDF, with ErrorType::none.
void check_declared_layout(const SetInfo& info);

}  // namespace pdfreweight
