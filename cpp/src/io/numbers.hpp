// Parsing and formatting of numbers. A set holds millions, and converting them dominates the run time. The
// common short forms have a fast path here; all others use <charconv>.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace pdfreweight {

/// Text passed to scan_number must be followed by this many readable bytes, of which the first is not a
/// digit.
constexpr std::size_t number_padding = 16;

/// The maximum length of one number and its separator in write_numbers.
constexpr std::size_t max_number_length = 25;

namespace detail {

inline constexpr double exact_powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "eight digits are handled as one little-endian word");
constexpr std::uint64_t byte_ones = 0x0101010101010101;

constexpr bool is_digit(char c) { return unsigned(c - '0') < 10; }

/// Appends up to eight digits to `mantissa` at once, and returns their count.
inline int scan_digits(const char* p, std::uint64_t& mantissa) {
  static constexpr std::uint64_t scale[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  std::uint64_t word;
  std::memcpy(&word, p, 8);
  word ^= '0' * byte_ones;
  const std::uint64_t non_digit_mask = (word | (word + 0x76 * byte_ones)) & (0x80 * byte_ones);
  int count = 8;
  if (non_digit_mask) {
    count = __builtin_ctzll(non_digit_mask) / 8;
    if (count == 0) return 0;
    word <<= 64 - 8 * count;
  }
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  mantissa = mantissa * scale[count] + ((word * 10000 + (word >> 32)) & 0xFFFFFFFF);
  return count;
}

bool convert_with_standard_library(const char* first, const char* last, double& value);

}  // namespace detail

/// Parses a finite decimal number, with an exponent after E or Fortran's D, and rounds it correctly. Returns
/// its end, or nullptr if `p` does not start one. Updates `max_mantissa` with its digits taken as an integer.
inline const char* scan_number(const char* p, double& value, std::uint64_t& max_mantissa) {
  using namespace detail;
  const bool negative = *p == '-';
  p += negative || *p == '+';
  const char* const first = p;
  std::uint64_t mantissa = 0;
  for (; is_digit(*p); ++p) mantissa = 10 * mantissa + std::uint64_t(*p - '0');
  std::ptrdiff_t n_digits = p - first, exponent = 0;
  if (*p == '.') {
    const char* const fraction = ++p;
    do p += scan_digits(p, mantissa);
    while (is_digit(*p));
    exponent = fraction - p;
    n_digits -= exponent;
  }
  if (n_digits == 0) return nullptr;
  if ((*p | 0x21) == 'e') {  // e, E, d or D
    const bool is_exponent_negative = *++p == '-';
    p += is_exponent_negative || *p == '+';
    if (!is_digit(*p)) return nullptr;
    std::ptrdiff_t power = 0;
    for (; is_digit(*p); ++p) power = power < 100000 ? 10 * power + (*p - '0') : power;
    exponent += is_exponent_negative ? -power : power;
  }

  if (n_digits > 19) mantissa = UINT64_MAX;
  if (mantissa > max_mantissa) max_mantissa = mantissa;
  // Both operands are exact, so the one rounding is the correct one (Clinger, 1990).
  if (mantissa <= std::uint64_t(1) << 53 && exponent <= 0 && exponent >= -22) {
    value = double(std::int64_t(mantissa)) / exact_powers_of_ten[-exponent];
  } else if (!convert_with_standard_library(first, p, value)) {
    if (n_digits + exponent > 300) return nullptr;  // overflow; an underflow gives zero
    value = 0;
  }
  value = negative ? -value : value;
  return p;
}

/// Returns nullopt unless all of `text` is one finite number.
std::optional<double> parse_number(std::string_view text);

/// Returns the shortest text that round-trips to `value`.
std::string format_shortest(double value);

/// Writes `columns` finite numbers to a line, in scientific notation with `digits` significant digits, and
/// returns the end. At nine digits the last may be off by one where a tie is within 1e-6 of a unit.
char* write_numbers(const double* values, std::ptrdiff_t count, std::ptrdiff_t columns, int digits,
                    char* out);

}  // namespace pdfreweight
