// Formatting of error messages and notes.
#pragma once

#include <locale>
#include <sstream>
#include <string>

#include "pdfreweight/errors.hpp"

namespace pdfreweight {

template <class... Parts>
[[gnu::cold]] std::string format_message(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

template <class... Parts>
[[noreturn, gnu::cold]] void throw_input_error(const Parts&... parts) {
  throw InputError(format_message(parts...));
}

/// Returns "a, b, c", truncated after `max_count` items.
template <class Range>
std::string format_list(const Range& items, std::size_t max_count = 8) {
  std::string text;
  std::size_t count = 0;
  for (const auto& item : items) {
    if (count == max_count) return text + ", ...";
    text += format_message(count++ ? ", " : "", item);
  }
  return text;
}

}  // namespace pdfreweight
