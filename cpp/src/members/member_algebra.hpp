// Construction of mixing matrices. A member is a row of coefficients of the old members that sums to one, and
// an offset is a row that sums to zero.
#pragma once

#include "pdfreweight/mixing.hpp"

namespace pdfreweight {

/// The coefficients of the old members themselves: the identity matrix.
inline Matrix build_member_coefficients(const MemberLayout& layout) {
  return Matrix::Identity(layout.n_members(), layout.n_members());
}

/// The offsets D of paper 1's Eq. (36), a row for each eigenvector. If `asymmetric`, they are followed by the
/// offsets E for which D R + E |R| is Eq. (37).
Matrix compute_hessian_offsets(const MemberLayout& layout, bool asymmetric);

/// The factor that scales offsets from the members' confidence level to one sigma; 1 if that is unknown.
double compute_one_sigma_scale(const MemberLayout& layout);

/// The set whose central member has the coefficients `central`, and whose core members add `offsets` to them.
/// Parameter variations keep their offset from the old member 0, times `variation_scale`.
Mixing assemble_mixing(const MemberLayout& old_layout, ErrorType type, std::optional<double> confidence_level,
                       const VectorView& central, const MatrixView& offsets, double variation_scale = 1);

/// The replica set with the rows of `member_coefficients` as replicas, and their mean as member 0.
Mixing assemble_replica_mixing(const MemberLayout& old_layout, const MatrixView& member_coefficients);

/// The set with the central member `central`, in which core member k + 1 is `scales[k]` times the old member
/// `indices[k]`, plus `central_weights[k]` times `central`. Parameter variations keep their offset from the
/// old member 0, times `variation_scale`. The first term of the factors is that of `central`.
MixingMatrix::Factors build_selection_factors(const MemberLayout& old_layout, const VectorView& central,
                                              const std::vector<Index>& indices, const VectorView& scales,
                                              const VectorView& central_weights, double variation_scale);

/// The set of the error type `type`, at one sigma, that `factors` make from a replica set.
Mixing assemble_factored_mixing(const MemberLayout& old_layout, ErrorType type,
                                MixingMatrix::Factors factors);

/// The member indices of all replicas.
std::vector<Index> list_replica_indices(const MemberLayout& layout);

void check_replica_count(Index count);

/// Returns an error message if `n_eff` is below min(20, n_replicas / 2), and an empty string otherwise.
std::string describe_low_n_eff(double n_eff, Index n_replicas);

/// Returns the indices at which the normalised cumulative weight passes (j + 1/2) / count.
std::vector<Index> resample_systematically(const VectorView& weights, Index count);

}  // namespace pdfreweight
