// The members from which a mixing matrix combines new ones.
#pragma once

#include "pdfreweight/pdf_set.hpp"

namespace pdfreweight {

/// The old members and, for a factored matrix, their combinations by each row of its right factor. These are
/// computed once, so that a new member costs the rank of the matrix and not the number of old members.
class MemberBasis {
 public:
  /// `coefficients` has a row for each new member, and a column for each of `members`.
  struct Terms {
    std::vector<const Member*> members;
    Matrix coefficients;
  };

  /// Throws InputError unless all old members that a new one combines have the same knots. `source` and
  /// `matrix` must outlive the object.
  MemberBasis(const PDFSet& source, const MixingMatrix& matrix, const Execution& execution);

  /// The knots of each new member.
  const std::vector<const Knots*>& get_knots() const { return knots_; }

  /// An upper bound of the number of members that one new member combines.
  Index count_terms() const { return is_factored_ ? Index(combinations_.size()) + 1 : matrix_.cols(); }

  Terms select_terms(Index first_row, Index row_count) const;

  /// The new members without their headers. They must all have the same knots.
  std::vector<Member> mix_members(const Execution& execution) const;

 private:
  const PDFSet& source_;
  const MixingMatrix& matrix_;
  bool is_factored_;
  std::vector<Member> combinations_;
  std::vector<const Knots*> knots_;
};

}  // namespace pdfreweight
