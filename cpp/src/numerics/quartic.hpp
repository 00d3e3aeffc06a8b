// Polynomials up to degree four, and their first crossing of zero.
#pragma once

#include <array>
#include <optional>

namespace pdfreweight {

struct Quartic {
  std::array<double, 5> c{};  ///< c[i] multiplies t^i

  double operator()(double t) const { return c[0] + t * (c[1] + t * (c[2] + t * (c[3] + t * c[4]))); }
  Quartic derivative() const { return {{c[1], 2 * c[2], 3 * c[3], 4 * c[4], 0}}; }

  Quartic& operator+=(const Quartic& other) {
    for (std::size_t i = 0; i < c.size(); ++i) c[i] += other.c[i];
    return *this;
  }
};

/// The smallest t in [low, high] with f(t) >= 0.
std::optional<double> find_first_non_negative(const Quartic& f, double low, double high);

}  // namespace pdfreweight
