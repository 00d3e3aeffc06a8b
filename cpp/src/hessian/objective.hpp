// The total chi2 as a function of w, after the data have been reduced.
#pragma once

#include "hessian/expansion.hpp"

namespace pdfreweight {

/// chi2(w) = sum_k penalty_k(w_k) + |residual(w)|^2, with residual(w) = F (w, w^2, 1).
class Objective {
 public:
  /// The objective and its derivatives at one w. Gradient and Hessian are those of chi2 / 2, as in the
  /// papers.
  struct Point {
    Vector w, residual;
    Matrix jacobian;
    double value;
    Vector gradient;
    Vector diagonal;  ///< the first and last terms of paper 2, Eq. (27)
    Matrix hessian;   ///< diag(diagonal) + jacobian^T jacobian
    Matrix root;      ///< its Cholesky factor; empty if it is not positive definite
  };

  /// The line w + t step, and the change of the data's chi2 along it.
  struct Ray {
    Vector step;
    Quartic data;

    Ray reverse_ray() const { return {-step, {{0, -data.c[1], data.c[2], -data.c[3], data.c[4]}}}; }
  };

  /// All arguments must outlive the objective.
  Objective(const Expansion& expansion, const Matrix& factor, const std::vector<PenaltyTerm>& terms,
            const Execution& execution)
      : expansion_(expansion), factor_(factor), terms_(terms), execution_(execution) {}

  const Expansion& expansion() const { return expansion_; }
  const std::vector<PenaltyTerm>& terms() const { return terms_; }

  Point evaluate_point(const Vector& w) const;
  void move_point(Point& point, const Vector& w) const;
  Ray build_ray(const Point& origin, Vector step) const;

  /// The first t > 0 at which chi2(w + t step) has a minimum.
  std::optional<double> find_first_minimum(const Point& origin, const Ray& ray) const;

  /// The first t > 0 at which chi2(w + t step) has increased by `chi2_increase`.
  std::optional<double> find_chi2_increase(const Point& origin, const Ray& ray, double chi2_increase) const;

 private:
  template <class Condition>
  std::optional<double> find_first_crossing(const Point& origin, const Ray& ray, double start,
                                            Condition condition) const;

  const Expansion& expansion_;
  const Matrix& factor_;
  const std::vector<PenaltyTerm>& terms_;
  const Execution& execution_;
};

}  // namespace pdfreweight
