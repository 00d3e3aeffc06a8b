// x f of many members at one scale, with the member index contiguous.
#pragma once

#include "lhapdf/evaluation_plan.hpp"

namespace pdfreweight {

/// Equals PDFSet::xf up to rounding. It interpolates in Q first, once for each x knot that is needed.
class ScaleEvaluator {
 public:
  ScaleEvaluator(const PDFSet& set, std::vector<Index> members, BeyondLastX beyond);

  Index n_members() const { return Index(members_.size()); }

  /// (x, then flavour) x members
  Matrix evaluate(const std::vector<int>& flavours, const std::vector<double>& x, double q) const;

 private:
  /// Consecutive entries of members_ with the same settings.
  struct MemberRange {
    Planner planner;
    Index first, count;
  };

  void evaluate_range(const MemberRange& range, const std::vector<int>& flavours,
                      const std::vector<double>& x, double q, Matrix& result) const;

  const PDFSet* set_;
  std::vector<Index> members_;
  std::vector<const double*> values_;  ///< for each of members_
  std::vector<MemberRange> ranges_;
};

}  // namespace pdfreweight
