// The fast paths for parsing and formatting numbers, compared with the C library.
#include <doctest/doctest.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "io/numbers.hpp"

using namespace pdfreweight;

namespace {

double draw_number(std::mt19937_64& random) {
  const int range = random() % 8 ? 30 : 300;
  return std::uniform_real_distribution(-10.0, 10.0)(random) *
         std::pow(10.0, int(random() % (2 * range)) - range);
}

std::string format_with_printf(const char* format, int digits, double value) {
  char text[400];
  std::snprintf(text, sizeof text, format, digits, value);
  return text;
}

std::string format_with_writer(double value) {
  char text[max_number_length];
  return {text, write_numbers(&value, 1, 1, 9, text) - 1};
}

}  // namespace

TEST_CASE("parse_number matches strtod") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 200000; ++i) {
    const std::string text = format_with_printf(i % 3 == 0   ? "%.*f"
                                                : i % 3 == 1 ? "%+.*E"
                                                             : "%.*g",
                                                i % 23, draw_number(random));
    CHECK(parse_number(text) == std::strtod(text.c_str(), nullptr));
  }
  CHECK(parse_number("1.5D-30") == 1.5e-30);
  CHECK(parse_number(".5") == 0.5);
  CHECK(parse_number("1e-999") == 0.0);
  for (const char* invalid_text :
       {"", "-", ".", "1e", "1e+", "1.2.3", "nan", "inf", "1e999", "0x10", "1-100", "1,5"}) {
    CHECK(!parse_number(invalid_text));
  }
}

TEST_CASE("nine significant digits survive a round trip") {
  std::mt19937_64 random(2);
  for (int i = 0; i < 200000; ++i) {
    const double value = draw_number(random);
    const std::string text = format_with_printf("%.*e", 8, value);
    CHECK(format_with_writer(std::strtod(text.c_str(), nullptr)) == text);
    CHECK(std::abs(*parse_number(format_with_writer(value)) / value - 1) < 5.0001e-9);
  }
}

TEST_CASE("write_numbers rounds up to a power of ten like printf") {
  for (int exponent = -120; exponent <= 120; ++exponent) {
    for (const double mantissa : {1.0, 0.99999999949, 0.99999999951, 1.0000000001}) {
      const double value = mantissa * std::pow(10.0, exponent);
      CHECK(format_with_writer(value) == format_with_printf("%.*e", 8, value));
    }
  }
}
