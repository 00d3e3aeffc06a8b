// Linear combinations of the members' knot values.
#pragma once

#include "numerics/panels.hpp"
#include "pdfreweight/pdf_set.hpp"

namespace pdfreweight {

/// Mixes new members that have the same knots. Old members whose coefficients are all zero are never read.
class MemberMixer {
 public:
  MemberMixer(const std::vector<const Member*>& members, const MatrixView& coefficients);

  /// The maximum significant digits of the old members, clamped to the range 9 to 17.
  int digits() const { return digits_; }

  /// Fills `out`, which is new members x values, with the values from `offset` on.
  void mix(Index offset, MatrixSpan out) const;

 private:
  std::vector<const double*> sources_;
  Panels coefficients_;
  int digits_ = 9;
};

}  // namespace pdfreweight
