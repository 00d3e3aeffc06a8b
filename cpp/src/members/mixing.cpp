#include "pdfreweight/mixing.hpp"

#include <numeric>

#include "members/checks.hpp"
#include "numerics/dense.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// The sum of the absolute values of each row's terms, which sets the rounding error of the row's sum.
Vector sum_absolute_terms(const MixingMatrix& matrix) {
  const auto& factors = matrix.get_factors();
  if (!factors) return matrix.get_dense().cwiseAbs().rowwise().sum();
  return factors->scales.cwiseAbs() + multiply_vector(transpose_matrix(factors->left).cwiseAbs(),
                                                      factors->right.cwiseAbs().rowwise().sum());
}

}  // namespace

Matrix Mixing::apply(const MatrixView& values, const Execution& execution) const {
  const Index n_old = coefficients.cols();
  check_member_count(values, n_old, n_old - n_carried, "the observable");
  check_finite(values, "the observable");
  const Index omitted_count = n_old - values.rows();
  if (!coefficients.row(0).tail(omitted_count).isZero(0))
    throw_input_error("a variation was fitted, so the observable needs all ", n_old, " members");
  return coefficients.multiply(values, coefficients.rows() - omitted_count, execution);
}

Mixing Mixing::without_variations() const {
  const Index n = Index(layout.variations().size());
  if (!coefficients.row(0).tail(n).isZero(0))
    throw_input_error("a variation was fitted, so the variations cannot be dropped");
  Mixing core = *this;
  core.coefficients = coefficients.block(0, 0, coefficients.rows() - n, coefficients.cols() - n);
  core.old_layout = old_layout.leading(1 + old_layout.n_core());
  core.layout = layout.leading(1 + layout.n_core());
  core.n_carried -= n;
  return core;
}

Mixing checked_mixing(MixingMatrix coefficients, MemberLayout old_layout, MemberLayout layout,
                      Index n_carried, Tolerances tolerances, std::string description, Index n_baseline,
                      std::string objection) {
  const Index rows = coefficients.rows(), cols = coefficients.cols(), n_new = rows - 1 - n_carried;
  const auto is_valid_vector = [&](const Vector& values) {
    return (values.size() == 0 || values.size() == n_new) && values.allFinite();
  };
  if (rows != layout.n_members() || cols != old_layout.n_members() ||
      n_carried < Index(layout.variations().size()) || n_carried >= std::min(rows, cols) ||
      !is_valid_vector(tolerances.delta_chi2) || !is_valid_vector(tolerances.steps) || n_baseline < 0 ||
      n_baseline > n_new) {
    throw_input_error("the mixing matrix does not match its member layouts or tolerances");
  }
  if (!coefficients.get_factors())
    check_finite(coefficients.get_dense(), "the mixing matrix", "row", "column");
  const Vector row_sums = coefficients.multiply(Matrix::Ones(cols, 1), rows, {1, {}}).col(0);
  const Vector bounds = 1e-9 * sum_absolute_terms(coefficients);
  if (!bounds.allFinite() || !((row_sums.array() - 1).abs() <= bounds.array()).all()) {
    throw_input_error("each row of a mixing matrix must sum to one");
  }
  return {std::move(coefficients), std::move(old_layout),  std::move(layout), n_carried,
          std::move(tolerances),   std::move(description), n_baseline,        std::move(objection)};
}

Mixing identity_mixing(const MemberLayout& layout) {
  const Index n = layout.n_members();
  MixingMatrix::Factors selection{std::vector<Index>(n), Vector::Ones(n), Matrix(0, n), Matrix(0, n)};
  std::iota(selection.indices.begin(), selection.indices.end(), 0);
  return {MixingMatrix(std::move(selection)), layout, layout, n - 1, {}, {}};
}

}  // namespace pdfreweight
