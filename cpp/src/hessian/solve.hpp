// The minimum and the new members, for predictions that are expanded in w.
#pragma once

#include "hessian/error_members.hpp"

namespace pdfreweight {

/// Linear without pairs, quadratic with pairs, and cubic if their steps are known.
Approximation get_highest_approximation(const Prior& prior);

/// Returns the approximation to use. Throws InputError if `options` conflict with each other or with `prior`.
Approximation resolve_approximation(const Prior& prior, const ProfileOptions& options);

/// Throws InputError if the dimensions of `result` do not match `expansion` and `datasets`.
void check_result(const ProfileResult& result, const Expansion& expansion,
                  const std::vector<Dataset>& datasets);

/// The set with its central member at `w`, and its error members at the rows of `pairs`; a symmetric set uses
/// the first row of each pair.
Mixing build_mixing(const Prior& prior, const Expansion& expansion, const VectorView& w,
                    const MatrixView& pairs);

/// Sets the mixing, covariance and rotation of `result` from `members`. result.w must already be set.
void assign_error_members(const Prior& prior, const Expansion& expansion, ErrorMembers members,
                          ProfileResult& result);

struct FactorMinimum {
  Objective::Point point;
  std::vector<PenaltyTerm> terms;  ///< after any replacement of cubics
};

/// Returns the verified minimum for the data's factor F, without new members. Half-parabolas replace the
/// cubics in `replaced_indices`, and those whose turnover the minimum would pass.
FactorMinimum minimise_factor(const Expansion& expansion, const Matrix& factor,
                              std::vector<Index> replaced_indices, int max_iterations,
                              const Execution& execution);

/// The central prediction of a data set at w.
Vector compute_prediction(const Expansion& expansion, const Vector& w, const Dataset& data,
                          const Execution& execution);

struct FactorFit {
  std::vector<PenaltyTerm> terms;  ///< after any replacement of cubics
  Matrix root;                     ///< the Cholesky factor of the Hessian; empty for a replica set
};

/// Fills `result` with the minimum and the new members for the data's factor F.
FactorFit fit_factor(const Prior& prior, const Expansion& expansion, const Matrix& factor,
                     const ProfileOptions& options, ProfileResult& result, const Execution& execution);

/// Fills `result` except for its verdict, and returns the penalty terms that were used.
std::vector<PenaltyTerm> fit_expansion(const Prior& prior, const Expansion& expansion,
                                       const std::vector<Dataset>& datasets, const Likelihood& likelihood,
                                       const ProfileOptions& options, ProfileResult& result,
                                       const Execution& execution);

}  // namespace pdfreweight
