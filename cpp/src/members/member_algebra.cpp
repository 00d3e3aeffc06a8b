#include "members/member_algebra.hpp"

#include <algorithm>
#include <iomanip>
#include <numeric>

#include "members/deviations.hpp"
#include "support/message.hpp"

namespace pdfreweight {

Matrix compute_hessian_offsets(const MemberLayout& layout, bool asymmetric) {
  if (layout.type() != ErrorType::hessian && layout.type() != ErrorType::symmhessian) {
    throw_input_error("this needs a Hessian set, but the error type is '", layout.error_type(), "'");
  }
  if (layout.n_core() == 0) throw_input_error("the set has no error members");
  if (asymmetric && layout.type() != ErrorType::hessian)
    throw_input_error("asymmetric replicas need error members in pairs");
  const Index n = layout.n_core() / layout.members_per_direction();
  Matrix offsets = Matrix::Zero(asymmetric ? 2 * n : n, layout.n_members());
  offsets.topRows(n) = compute_deviations(layout, build_member_coefficients(layout));
  for (Index k = 0; k < n && asymmetric; ++k) {
    offsets(n + k, 0) = -1;
    offsets(n + k, 2 * k + 1) = offsets(n + k, 2 * k + 2) = 0.5;
  }
  return offsets;
}

double compute_one_sigma_scale(const MemberLayout& layout) {
  const double confidence_level = layout.confidence_level().value_or(one_sigma);
  return confidence_level == one_sigma ? 1 : 1 / standard_deviations(confidence_level);
}

Mixing assemble_mixing(const MemberLayout& old_layout, ErrorType type, std::optional<double> confidence_level,
                       const VectorView& central, const MatrixView& offsets, double variation_scale) {
  Mixing mixing;
  mixing.old_layout = old_layout;
  mixing.layout = old_layout.with_core(type, offsets.rows(), confidence_level);
  mixing.n_carried = Index(old_layout.variations().size());
  mixing.coefficients = central.transpose().replicate(mixing.layout.n_members(), 1);
  mixing.coefficients.get_dense().middleRows(1, offsets.rows()) += offsets;
  auto variations = mixing.coefficients.get_dense().bottomRows(mixing.n_carried);
  variations.col(0).array() -= variation_scale;
  variations.rightCols(mixing.n_carried).diagonal().array() += variation_scale;
  return mixing;
}

Mixing assemble_replica_mixing(const MemberLayout& old_layout, const MatrixView& member_coefficients) {
  const Vector mean = member_coefficients.colwise().mean();
  Mixing mixing = assemble_mixing(old_layout, ErrorType::replicas, one_sigma, mean, member_coefficients,
                                  compute_one_sigma_scale(old_layout));
  mixing.coefficients.get_dense().middleRows(1, member_coefficients.rows()) =
      member_coefficients;  // without rounding, so a copied replica is exact
  return mixing;
}

MixingMatrix::Factors build_selection_factors(const MemberLayout& old_layout, const VectorView& central,
                                              const std::vector<Index>& indices, const VectorView& scales,
                                              const VectorView& central_weights, double variation_scale) {
  const Index core_count = scales.size(), variation_count = Index(old_layout.variations().size());
  const Index row_count = 1 + core_count + variation_count, rank = variation_count > 0 ? 2 : 1;
  MixingMatrix::Factors factors{std::vector<Index>(row_count), Vector::Zero(row_count),
                                Matrix::Zero(rank, row_count), Matrix::Zero(rank, central.size())};
  std::copy(indices.begin(), indices.end(), factors.indices.begin() + 1);
  factors.scales.segment(1, core_count) = scales;
  factors.left.row(0).setOnes();
  factors.left.row(0).segment(1, core_count) = central_weights;
  factors.right.row(0) = central;
  if (variation_count == 0) return factors;
  std::iota(factors.indices.end() - variation_count, factors.indices.end(), 1 + old_layout.n_core());
  factors.scales.tail(variation_count).setConstant(variation_scale);
  factors.left.row(1).tail(variation_count).setConstant(-variation_scale);
  factors.right(1, 0) = 1;
  return factors;
}

Mixing assemble_factored_mixing(const MemberLayout& old_layout, ErrorType type,
                                MixingMatrix::Factors factors) {
  const Index variation_count = Index(old_layout.variations().size());
  const MemberLayout layout =
      old_layout.with_core(type, factors.scales.size() - 1 - variation_count, one_sigma);
  return {MixingMatrix(std::move(factors)), old_layout, layout, variation_count, {}, {}};
}

std::vector<Index> list_replica_indices(const MemberLayout& layout) {
  std::vector<Index> indices(layout.n_core());
  std::iota(indices.begin(), indices.end(), 1);
  return indices;
}

void check_replica_count(Index count) {
  if (count < 2 || count >= MemberLayout::max_members) {
    throw_input_error("a replica set cannot have ", count, " replicas; choose from 2 to ",
                      MemberLayout::max_members - 1);
  }
}

std::string describe_low_n_eff(double n_eff, Index n_replicas) {
  if (n_eff >= std::min(20.0, double(n_replicas) / 2)) return "";
  return format_message(std::setprecision(3), "N_eff has collapsed to ", n_eff, " of ", n_replicas,
                        " replicas, so means and uncertainties are dominated by sampling noise; use profile "
                        "instead, which needs no weights, or more replicas");
}

std::vector<Index> resample_systematically(const VectorView& weights, Index count) {
  check_replica_count(count);
  std::vector<Index> selected_indices;
  const double step = weights.sum() / double(count);
  double cumulative = weights[0];
  for (Index j = 0, row = 0; j < count; ++j) {
    // The margin breaks exact ties, which equal weights produce, identically on every machine.
    while (cumulative < (double(j) + 0.5 - 1e-9) * step && row + 1 < weights.size())
      cumulative += weights[++row];
    selected_indices.push_back(row);
  }
  return selected_indices;
}

}  // namespace pdfreweight
