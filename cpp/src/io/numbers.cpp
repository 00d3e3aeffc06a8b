#include "io/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <locale>
#include <sstream>

namespace pdfreweight {
namespace {

constexpr int max_exponent = 99;  // two digits

struct DigitTables {
  std::array<double, 2 * max_exponent + 1> to_nine_digits;  ///< 10^(8 - exponent)
  std::array<std::array<char, 4>, 2 * max_exponent + 1> exponent_text;
  std::array<std::array<char, 4>, 10000> four_digits;

  DigitTables() {
    const auto format_digit = [](int n) { return char('0' + n % 10); };
    for (int e = -max_exponent; e <= max_exponent; ++e) {
      to_nine_digits[e + max_exponent] = std::pow(10.0, 8 - e);
      exponent_text[e + max_exponent] = {'e', e < 0 ? '-' : '+', format_digit(std::abs(e) / 10),
                                         format_digit(std::abs(e))};
    }
    for (int n = 0; n < 10000; ++n)
      four_digits[n] = {format_digit(n / 1000), format_digit(n / 100), format_digit(n / 10), format_digit(n)};
  }
};

char* write_scientific(double value, int digits, char* out) {
  return std::to_chars(out, out + max_number_length, value, std::chars_format::scientific, digits - 1).ptr;
}

char* write_nine_digits(double value, const DigitTables& tables, char* out) {
  const double size = std::abs(value);
  if (size == 0) return std::copy_n("0.00000000e+00", 14, out);
  if (!(size > 1e-97 && size < 1e97)) return write_scientific(value, 9, out);

  // The binary exponent times log10(2) gives the decimal one, or one less.
  std::uint64_t bits;
  std::memcpy(&bits, &size, 8);
  int index = ((int(bits >> 52) - 1023) * 78913 >> 18) + max_exponent;
  index += size * tables.to_nine_digits[index] >= 999999999.5;
  const auto digits = std::uint32_t(size * tables.to_nine_digits[index] + 0.5);

  *out = '-';
  out += value < 0;
  out[0] = char('0' + digits / 100000000);
  out[1] = '.';
  std::memcpy(out + 2, tables.four_digits[digits / 10000 - digits / 100000000 * 10000].data(), 4);
  std::memcpy(out + 6, tables.four_digits[digits % 10000].data(), 4);
  std::memcpy(out + 10, tables.exponent_text[index].data(), 4);
  return out + 14;
}

}  // namespace

bool detail::convert_with_standard_library(const char* first, const char* last, double& value) {
#ifdef __cpp_lib_to_chars
  const std::from_chars_result result = std::from_chars(first, last, value);
  if (result.ptr == last) return result.ec == std::errc();
#endif
  // For a D exponent, and for standard libraries whose from_chars lacks doubles.
  std::string text(first, last);
  std::replace_if(text.begin(), text.end(), [](char c) { return c == 'd' || c == 'D'; }, 'e');
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  return bool(stream >> value);
}

std::optional<double> parse_number(std::string_view text) {
  const std::string padded = std::string(text) + std::string(number_padding, '\0');
  double value;
  std::uint64_t mantissa = 0;
  if (scan_number(padded.data(), value, mantissa) != padded.data() + text.size()) return std::nullopt;
  return value;
}

std::string format_shortest(double value) {
  char text[32];
  // A count must not become 1e+03, which LHAPDF would read as the integer 1.
  if (value == std::trunc(value) && std::abs(value) < 1e15) return std::to_string(std::int64_t(value));
  return {text, std::to_chars(text, text + sizeof text, value).ptr};
}

char* write_numbers(const double* values, std::ptrdiff_t count, std::ptrdiff_t columns, int digits,
                    char* out) {
  static const DigitTables tables;
  for (const double* end = values + count; values < end; out[-1] = '\n') {
    for (const double* line_end = values + columns; values < line_end; ++values, *out++ = ' ') {
      out = digits == 9 ? write_nine_digits(*values, tables, out) : write_scientific(*values, digits, out);
    }
  }
  return out;
}

}  // namespace pdfreweight
