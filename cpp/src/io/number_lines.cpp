#include "pdfreweight/number_lines.hpp"

#include <algorithm>
#include <limits>

#include "io/numbers.hpp"

namespace pdfreweight {
namespace {

const char* skip_line_padding(const char* p) {
  while (*p == ' ' || *p == '\t' || *p == '\r') ++p;
  return p;
}

}  // namespace

NumberLines parse_number_lines(std::string_view text) {
  std::string padded;
  padded.reserve(text.size() + number_padding);
  padded.append(text).append(number_padding, '\0');
  const Index line_count = std::count(text.begin(), text.end(), '\n');
  NumberLines lines;
  lines.values.resize(line_count);
  lines.offsets.resize(line_count + 1);
  const char* const begin = padded.data();
  const char* p = begin;
  std::uint64_t max_mantissa = 0;
  for (Index line = 0; line < line_count; ++line, ++p) {
    lines.offsets[line] = p - begin;
    double value = 0;
    // Most lines of an interpolation grid are a single zero.
    const char* end =
        p[0] == '0' && p[1] == '\n' ? p + 1 : scan_number(skip_line_padding(p), value, max_mantissa);
    if (end && *(end = skip_line_padding(end)) == '\n') {
      p = end;
    } else {
      value = std::numeric_limits<double>::quiet_NaN();
      p = std::find(p, begin + text.size(), '\n');
    }
    lines.values[line] = value;
  }
  lines.offsets[line_count] = p - begin;
  return lines;
}

}  // namespace pdfreweight
