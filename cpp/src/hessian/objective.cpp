#include "hessian/objective.hpp"

#include <algorithm>

#include "numerics/factors.hpp"

namespace pdfreweight {

Objective::Point Objective::evaluate_point(const Vector& w) const {
  Point point{};
  move_point(point, w);
  return point;
}

void Objective::move_point(Point& p, const Vector& w) const {
  const Index n = w.size();
  p.w = w;
  p.residual = multiply_vector(factor_, expansion_.compute_powers(w));
  p.value = p.residual.squaredNorm();
  p.gradient.resize(n), p.diagonal.resize(n);
  for (Index k = 0; k < n; ++k) {
    p.value += terms_[k].compute_value(w[k]);
    p.gradient[k] = terms_[k].compute_half_slope(w[k]);
    p.diagonal[k] = terms_[k].compute_half_curvature(w[k]);
  }
  if (p.hessian.size() == 0 || !expansion_.is_linear()) {  // a linear fit has a constant Hessian
    p.jacobian = factor_.leftCols(n);
    if (!expansion_.is_linear()) {
      p.jacobian += 2 * factor_.middleCols(n, n) * w.asDiagonal();
      add_transposed_product(p.diagonal.data(), 2, factor_.middleCols(n, n), p.residual.data());
    }
    p.hessian = compute_gram(p.jacobian, execution_);
    p.hessian.diagonal() += p.diagonal;
    p.root = compute_cholesky_factor(p.hessian, execution_);
  }
  add_transposed_product(p.gradient.data(), 1, p.jacobian, p.residual.data());
}

Objective::Ray Objective::build_ray(const Point& origin, Vector step) const {
  const Index n = step.size();
  const Vector a = multiply_vector(origin.jacobian, step);
  Quartic data{{0, 2 * origin.residual.dot(a), a.squaredNorm(), 0, 0}};
  if (!expansion_.is_linear()) {
    const Vector b = multiply_vector(factor_.middleCols(n, n), step.cwiseAbs2());
    data += {{0, 0, 2 * origin.residual.dot(b), 2 * a.dot(b), b.squaredNorm()}};
  }
  return {std::move(step), data};
}

/// Along a line, the change of chi2 is a quartic between consecutive knots of the penalty. Returns the first
/// t >= `start` at which the polynomial condition(change) is not negative.
template <class Condition>
std::optional<double> Objective::find_first_crossing(const Point& origin, const Ray& ray, double start,
                                                     Condition condition) const {
  const Vector& step = ray.step;
  // `step` is scaled for a quadratic chi2, so the solution is near t = 1. The search ends at t = 1e12.
  for (double low = start; low < 1e12;) {
    double high = std::max(2.0, 4 * low);
    Quartic change = ray.data;
    for (Index k = 0; k < step.size(); ++k) {
      const PenaltyTerm& term = terms_[k];
      const double w = origin.w[k], to_knot = (term.knot() - w) / step[k];
      if (to_knot > low) high = std::min(high, to_knot);
      const bool crossed = to_knot > 0 && to_knot <= low;
      const PenaltyTerm::Piece& piece = term.select_piece(crossed ? term.knot() : w, step[k]);
      change += piece.expand_along_line(w, step[k]);
      if (crossed) change.c[0] += piece.constant + (piece.a + piece.b * w) * w * w - term.compute_value(w);
    }
    if (const auto t = find_first_non_negative(condition(change), low, high)) return t;
    low = high;
  }
  return std::nullopt;
}

std::optional<double> Objective::find_first_minimum(const Point& origin, const Ray& ray) const {
  // Starting just after 0 lets the search leave a saddle, where the slope vanishes.
  return find_first_crossing(origin, ray, 1e-12, [](const Quartic& change) { return change.derivative(); });
}

std::optional<double> Objective::find_chi2_increase(const Point& origin, const Ray& ray,
                                                    double chi2_increase) const {
  return find_first_crossing(origin, ray, 0,
                             [&](Quartic change) { return change += {{-chi2_increase, 0, 0, 0, 0}}; });
}

}  // namespace pdfreweight
