// The chi2 and the predictions at any w, as defined by the members of a Hessian set.
#pragma once

#include "data/likelihood.hpp"
#include "hessian/penalty_term.hpp"
#include "pdfreweight/profile.hpp"

namespace pdfreweight {

/// With p and m the offsets of an eigenvector's two members from the central member, an observable changes by
/// D w + E w^2, where D = d_plus p + d_minus m and E = e_plus p + e_minus m (paper 2, Eq. 23 and 24).
struct Eigenvector {
  Index plus, minus;  ///< member indices; `minus` is 0 for a symmetric set
  double w_plus, w_minus;
  double tolerance_plus, tolerance_minus;
  double d_plus, d_minus, e_plus, e_minus;
  double scale;  ///< (T+ + T-) / 2

  double get_tolerance_at(double w) const { return w < 0 ? tolerance_minus : tolerance_plus; }
};

class Expansion {
 public:
  Expansion(const Prior& prior, Approximation approximation);

  const std::vector<Eigenvector>& eigenvectors() const { return eigenvectors_; }
  Index size() const { return Index(eigenvectors_.size()); }
  Index n_members() const { return 1 + std::max(eigenvectors_.back().plus, eigenvectors_.back().minus); }
  bool is_linear() const { return linear_; }
  std::optional<double> global_tolerance() const { return global_tolerance_; }

  /// Paper 2, Eq. (28) and (29). Uses half-parabolas for the eigenvectors in `replaced_indices`, and adds to
  /// it those whose cubic has its turnover before one of the two members.
  std::vector<PenaltyTerm> build_penalty_terms(std::vector<Index>& replaced_indices) const;

  /// Replaces each cubic whose turnover a row of `points` has passed by two half-parabolas through the same
  /// members. Returns whether any was replaced.
  bool replace_cubics_past_turnover(const MatrixView& points, std::vector<PenaltyTerm>& terms,
                                    std::vector<Index>& replaced_indices) const;

  /// The columns (D, E, y_0 - data), without E if linear. The expansion must outlive the design.
  Design build_design() const;

  /// The vector (w, w^2, 1) that multiplies those columns.
  Vector compute_powers(const Vector& w) const;

  /// Writes the coefficient of each old member for the coordinates `w`.
  void write_coefficients(const VectorView& w, double* coefficients) const;

 private:
  PenaltyTerm build_penalty_term(Index k) const;
  PenaltyTerm build_half_parabolas(Index k) const;

  std::vector<Eigenvector> eigenvectors_;
  bool linear_, cubic_;
  std::optional<double> global_tolerance_;
};

}  // namespace pdfreweight
