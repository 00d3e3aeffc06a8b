#include "numerics/quartic.hpp"

#include <cmath>

namespace pdfreweight {
namespace {

struct Roots {
  std::array<double, 5> t;
  int count = 0;
};

/// Newton's method inside a bracket on which f is monotonic and changes sign.
double find_bracketed_root(const Quartic& f, double low, double high) {
  const Quartic slope = f.derivative();
  const bool is_increasing = f(low) < 0;
  double t = (low + high) / 2;
  for (int iteration = 0; iteration < 200; ++iteration) {
    const double value = f(t), next = t - value / slope(t);
    if (std::abs(next - t) <= 1e-15 * std::abs(t)) return next;
    ((value < 0) == is_increasing ? low : high) = t;
    t = next > low && next < high ? next : (low + high) / 2;
    if (t == low || t == high) break;
  }
  return t;
}

/// Returns the points in (low, high) at which f changes sign, ascending. f is monotonic between the roots of
/// its derivative.
Roots find_sign_changes(const Quartic& f, int degree, double low, double high) {
  Roots roots, breakpoints = degree > 1 ? find_sign_changes(f.derivative(), degree - 1, low, high) : Roots{};
  breakpoints.t[breakpoints.count++] = high;
  for (int i = 0; i < breakpoints.count; low = breakpoints.t[i++]) {
    if ((f(low) < 0) != (f(breakpoints.t[i]) < 0))
      roots.t[roots.count++] = find_bracketed_root(f, low, breakpoints.t[i]);
  }
  return roots;
}

}  // namespace

std::optional<double> find_first_non_negative(const Quartic& f, double low, double high) {
  if (f(low) >= 0) return low;
  const Roots roots = find_sign_changes(f, 4, low, high);
  if (roots.count == 0) return std::nullopt;
  return roots.t[0];
}

}  // namespace pdfreweight
