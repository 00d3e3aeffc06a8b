#include "lhapdf/member_basis.hpp"

#include <algorithm>

#include "lhapdf/member_mixer.hpp"
#include "numerics/dense.hpp"
#include "numerics/parallel.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// Returns `first_member`, or `member` if that is negative. Throws InputError if their knots differ.
Index match_knots(const PDFSet& source, Index first_member, Index member) {
  if (first_member < 0) return member;
  const auto &a = source.members()[first_member].knots, &b = source.members()[member].knots;
  if (a == b || *a == *b) return first_member;
  throw_input_error(
      source.info().name(), ": member ", member, " lies on other knots or flavours than member ",
      first_member, ", so they cannot be combined",
      member > source.info().layout().n_core() ? "; leave it out with `drop_variations=True`" : "");
}

/// The first member that any of `rows` uses, or -1. All that they use must have its knots.
Index find_first_used_member(const PDFSet& source, const MatrixView& rows) {
  Index first_member = -1;
  for (Index member = 0; member < rows.cols(); ++member) {
    if (!rows.col(member).isZero(0)) first_member = match_knots(source, first_member, member);
  }
  return first_member;
}

std::vector<const Member*> list_members(const std::vector<Member>& members) {
  std::vector<const Member*> pointers;
  for (const Member& member : members) pointers.push_back(&member);
  return pointers;
}

void mix_terms(const MemberMixer& mixer, Index term_count, MatrixSpan values, const Execution& execution) {
  parallel_for_ranges(values.cols(), 3072, estimate_product_nanoseconds(values.rows(), 1, term_count),
                      execution, "",
                      [&](Index first, Index count) { mixer.mix(first, values.middleCols(first, count)); });
}

std::vector<Member> wrap_rows(Matrix values, const std::shared_ptr<const Knots>& knots, int digits) {
  const auto owner = std::make_shared<const Matrix>(std::move(values));
  std::vector<Member> members;
  for (Index i = 0; i < owner->rows(); ++i) members.push_back({{}, knots, {owner, &(*owner)(i, 0)}, digits});
  return members;
}

}  // namespace

MemberBasis::MemberBasis(const PDFSet& source, const MixingMatrix& matrix, const Execution& execution)
    : source_(source), matrix_(matrix) {
  const auto& factors = matrix.get_factors();
  // At a higher rank, the two products of the factors cost more than one of the dense matrix.
  is_factored_ = factors && 2 * factors->right.rows() < matrix.cols();
  const Index basis_member = factors ? find_first_used_member(source, factors->right) : -1;
  for (Index row = 0; row < matrix.rows(); ++row) {
    Index first_member = factors ? (factors->left.col(row).isZero(0) ? -1 : basis_member)
                                 : find_first_used_member(source, matrix.get_dense().middleRows(row, 1));
    if (factors && factors->scales[row] != 0)
      first_member = match_knots(source, first_member, factors->indices[row]);
    if (first_member < 0)
      throw_input_error("row ", row, " of the mixing matrix is zero, but each must sum to one");
    knots_.push_back(source.members()[first_member].knots.get());
  }
  if (!is_factored_ || basis_member < 0) return;
  const auto& knots = source.members()[basis_member].knots;
  const MemberMixer mixer(list_members(source.members()), factors->right);
  Matrix values = allocate_matrix(factors->right.rows(), knots->n_values());
  mix_terms(mixer, matrix.cols(), values, execution);
  combinations_ = wrap_rows(std::move(values), knots, mixer.digits());
}

MemberBasis::Terms MemberBasis::select_terms(Index first_row, Index row_count) const {
  if (!is_factored_)
    return {list_members(source_.members()),
            matrix_.block(first_row, 0, row_count, matrix_.cols()).to_dense()};
  const MixingMatrix::Factors& factors = *matrix_.get_factors();
  const Index rank = Index(combinations_.size());
  Terms terms{list_members(combinations_), Matrix::Zero(row_count, rank + row_count)};
  terms.coefficients.leftCols(rank) = factors.left.block(0, first_row, rank, row_count).transpose();
  for (Index i = 0; i < row_count; ++i) {
    terms.members.push_back(&source_.members()[factors.indices[first_row + i]]);
    terms.coefficients(i, rank + i) = factors.scales[first_row + i];
  }
  return terms;
}

std::vector<Member> MemberBasis::mix_members(const Execution& execution) const {
  const auto& knots = source_.members()[0].knots;
  Matrix values = allocate_matrix(matrix_.rows(), knots->n_values());
  // The selected members of a group are columns of its dense coefficients, so groups stay small.
  const Index group_size = is_factored_ ? 48 : values.rows();
  for (Index first = 0; first < values.rows(); first += group_size) {
    const Terms terms = select_terms(first, std::min(group_size, values.rows() - first));
    mix_terms({terms.members, terms.coefficients}, terms.coefficients.cols(),
              values.middleRows(first, terms.coefficients.rows()), execution);
  }
  return wrap_rows(std::move(values), knots, 0);
}

}  // namespace pdfreweight
