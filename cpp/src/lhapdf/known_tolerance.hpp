// Tolerances that are suggested in error messages, but never applied.
#pragma once

#include <string>

namespace pdfreweight {

/// A sentence with the unconfirmed tolerance of the set `name`, preceded by ". ", or an empty string.
std::string format_tolerance_suggestion(const std::string& name);

}  // namespace pdfreweight
