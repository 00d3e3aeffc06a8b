#include "lhapdf/member_mixer.hpp"

#include <algorithm>

namespace pdfreweight {

MemberMixer::MemberMixer(const std::vector<const Member*>& members, const MatrixView& coefficients) {
  std::vector<Index> used_members;
  for (Index old_member = 0; old_member < coefficients.cols(); ++old_member) {
    if (coefficients.col(old_member).isZero(0)) continue;
    used_members.push_back(old_member);
    sources_.push_back(members[old_member]->values.get());
    digits_ = std::clamp(members[old_member]->digits, digits_, 17);
  }
  coefficients_.pack_transposed(Matrix(coefficients(Eigen::seqN(0, coefficients.rows()), used_members)));
}

void MemberMixer::mix(Index offset, MatrixSpan out) const {
  constexpr Index slice = 384;
  Panels values;
  out.setZero();
  for (Index first = 0; first < out.cols(); first += slice) {
    values.resize(Index(sources_.size()), std::min(slice, out.cols() - first));
    values.gather(sources_.data(), offset + first);
    add_product(out.middleCols(first, values.cols()), 1, coefficients_, values);
  }
}

}  // namespace pdfreweight
