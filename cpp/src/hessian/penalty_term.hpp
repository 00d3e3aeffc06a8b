// The original fit's chi2 along one eigenvector.
#pragma once

#include <limits>

#include "numerics/quartic.hpp"

namespace pdfreweight {

/// Two cubics that meet with equal slopes at a knot. The term is non-decreasing in |w|.
class PenaltyTerm {
 public:
  struct Piece {
    double constant, a, b;  ///< constant + a w^2 + b w^3

    /// The change from w to w + t u, as a polynomial in t.
    Quartic expand_along_line(double w, double u) const {
      return {{0, (2 * a + 3 * b * w) * w * u, (a + 3 * b * w) * u * u, b * u * u * u, 0}};
    }
  };

  /// a w^2 + b w^3 up to its turnover at w = -2a / 3b, and constant beyond it.
  static PenaltyTerm build_cubic(double a, double b) {
    const Piece cubic_piece{0, a, b};
    if (b == 0) return {cubic_piece, cubic_piece, std::numeric_limits<double>::infinity()};
    const double turnover = -2 * a / (3 * b);
    const Piece constant_piece{a * turnover * turnover / 3, 0, 0};
    return b < 0 ? PenaltyTerm{cubic_piece, constant_piece, turnover}
                 : PenaltyTerm{constant_piece, cubic_piece, turnover};
  }

  static PenaltyTerm build_half_parabolas(double a_below, double a_above) {
    return {{0, a_below, 0}, {0, a_above, 0}, 0};
  }

  double knot() const { return knot_; }
  bool is_past_turnover(double w) const { return knot_ != 0 && w / knot_ >= 1; }

  /// Returns the piece that contains w; on the knot, the one on the side given by the sign of u.
  const Piece& select_piece(double w, double u = 0) const {
    return w < knot_ || (w == knot_ && u < 0) ? below_ : above_;
  }

  double compute_value(double w) const {
    return select_piece(w).constant + (select_piece(w).a + select_piece(w).b * w) * w * w;
  }
  double compute_half_slope(double w) const { return (select_piece(w).a + 1.5 * select_piece(w).b * w) * w; }
  double compute_half_curvature(double w) const {
    // At w = 0 both sides are averaged, so that the result does not depend on the order within a member pair.
    return w == 0 ? (select_piece(0, -1).a + select_piece(0, 1).a) / 2
                  : select_piece(w).a + 3 * select_piece(w).b * w;
  }

 private:
  PenaltyTerm(Piece below, Piece above, double knot) : below_(below), above_(above), knot_(knot) {}

  Piece below_, above_;
  double knot_;
};

}  // namespace pdfreweight
