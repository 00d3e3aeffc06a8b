#include "lhapdf/member_basis.hpp"
#include "lhapdf/new_headers.hpp"
#include "members/checks.hpp"
#include "pdfreweight/pdf_set.hpp"
#include "support/message.hpp"

namespace pdfreweight {

PDFSet PDFSet::mixed(const MixingMatrix& coefficients, const Execution& execution) const {
  const MemberLayout& layout = info_.layout();
  check_member_count(Matrix(coefficients.cols(), 0), layout.n_members(), layout.n_members(),
                     "a row of coefficients");
  if (!coefficients.get_factors())
    check_finite(coefficients.get_dense(), "the coefficients", "row", "member");
  const Mixing mixing{coefficients, layout, MemberLayout("", coefficients.rows()), 0, {}, {}};
  const MemberBasis basis(*this, coefficients, execution);
  const NewHeaders headers = build_new_headers(*this, mixing);
  const Knots& central = *members_[0].knots;
  for (const Knots* member_knots : basis.get_knots()) {
    if (member_knots != &central)
      throw_input_error(info_.name(), ": only members on the knots of member 0 can be mixed in memory");
  }

  PDFSet result = *this;
  result.info_.layout_ = mixing.layout;
  result.members_ = basis.mix_members(execution);
  for (Index i = 0; i < coefficients.rows(); ++i) result.members_[i].header = headers.members[i];
  return result;
}

}  // namespace pdfreweight
