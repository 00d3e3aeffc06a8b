// The dense covariance of data sets that are singular without their shared systematics.
#pragma once

#include "data/split_covariance.hpp"

namespace pdfreweight {

/// The covariance C of its members includes all their systematics. Their concatenated residuals r contribute
/// |z|^2 to chi2, with z = C^-1/2 r, and they replace the prior of their nuisance parameters by the
/// conditional distribution
///
///     s = gain^T z + conditional_factor^T t
///
/// with standard normal latent parameters t. Other data sets share s without being part of C. The columns of
/// both matrices are the local nuisance parameters of each member, then `shared`.
struct JointGroup {
  struct Member {
    std::size_t block;  ///< the index of the block
    const Dataset* data;
    SharedMatrix systematics;   ///< local, then shared
    std::vector<Index> shared;  ///< the indices of the latter among all shared systematics
    Index first_point = 0;      ///< in C
    Index n_projected_out = 0;  ///< its rounded share of the modes that were projected out

    Index n_local() const { return systematics.cols() - Index(shared.size()); }
  };

  /// `shared_prior` is the weight of each shared s^2. `design` is X, with r = X v.
  JointGroup(std::vector<Member> members, const Vector& shared_prior, Matrix design,
             const Execution& execution);

  /// Excludes the points with an infinite uncertainty and the modes that were projected out.
  Index count_degrees_of_freedom() const;

  MatrixView get_shared_gain() const { return gain.rightCols(Index(shared.size())); }

  std::vector<Member> members;
  std::vector<Index> shared;  ///< the union of the members' `shared`, ascending
  SplitCovariance covariance;
  Matrix gain, conditional_factor;
  Matrix design;    ///< X without the modes that were projected out
  Matrix whitened;  ///< C^-1/2 X

  /// Whether the conditional covariance of s had negative eigenvalues beyond rounding, which were set to
  /// zero.
  bool is_indefinite = false;
};

}  // namespace pdfreweight
