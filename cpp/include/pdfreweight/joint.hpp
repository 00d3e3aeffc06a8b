// Several sets at once, such as a nuclear modification and its proton baseline.
#pragma once

#include "pdfreweight/dataset.hpp"
#include "pdfreweight/mixing.hpp"

namespace pdfreweight {

enum class Role {
  fitted,
  uncertainty,  ///< included as an uncertainty of the predictions, but not updated
  fixed,
};

/// The joint members are the central member and then a pair for each eigenvector of each Hessian set, ordered
/// by role. All are at the first set's confidence level, and their uncertainties add as in paper 2's Eq.
/// (34).
class PDFREWEIGHT_API JointPrior {
 public:
  explicit JointPrior(std::vector<std::pair<Prior, Role>> parts);

  const Prior& prior() const { return *prior_; }

  /// The tolerances of the members with Role::uncertainty, which prior() has too.
  const Vector& uncertain_tolerances() const { return prior_->uncertain_tolerances(); }

  /// An observable for the joint members. observables[i] is members x values for set i, with the other sets
  /// at their central members.
  Matrix combine(const std::vector<Matrix>& observables) const;

  /// The new set that `result` implies for the fitted set `index`. It has a pair for each fitted eigenvector
  /// of all sets, so that members with the same index correspond across the sets.
  Mixing part(const Mixing& result, std::size_t index) const;

 private:
  std::vector<std::pair<Prior, Role>> parts_;
  std::vector<Matrix> offsets_;  ///< for each set: joint members x its own members
  std::optional<Prior> prior_;
};

/// Adds to `data` a correlated systematic for each member pair after the fitted ones that has entries in
/// `tolerances`. It is shared by all data sets, and its one sigma is where the pair's prior chi2 increases by
/// 1. The methods do this themselves for Prior::uncertain_tolerances(); a second call changes nothing.
PDFREWEIGHT_API Dataset with_uncertainty(const Dataset& data, const Prior& prior,
                                         const VectorView& tolerances);

}  // namespace pdfreweight
