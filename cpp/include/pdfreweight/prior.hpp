// The chi2 of the original fit as a function of the eigenvector coordinates.
#pragma once

#include <memory>

#include "pdfreweight/members.hpp"
#include "pdfreweight/provenance.hpp"

namespace pdfreweight {

struct Tolerances {
  /// The increase of the original chi2 at each error member, from member 1 on; or one value for all.
  Vector delta_chi2;
  /// The step dz to each of those members (paper 2, Eq. 8), or empty if not known. Signs are ignored.
  Vector steps;
  /// The provenance of the values, for display.
  std::string origin = "given by the user";
};

class PDFREWEIGHT_API Prior {
 public:
  /// The first `n_directions` eigenvectors are fitted, by default all. Later members keep their offset from
  /// the central member. A replica set has a coordinate for each replica, and by default the tolerance 1.
  Prior(MemberLayout layout, Tolerances tolerances, std::optional<Index> n_directions = {});

  const MemberLayout& layout() const { return layout_; }
  Index n_directions() const { return n_directions_; }

  /// The number of error members that are fitted.
  Index n_fitted() const { return n_directions_ * layout_.members_per_direction(); }

  /// With an entry for each fitted member.
  const Tolerances& tolerances() const { return tolerances_; }

  /// The tolerance, if all fitted members have the same.
  std::optional<double> global_tolerance() const;

  /// The tolerances of the member pairs that follow the fitted ones and count as an uncertainty of the
  /// predictions, such as a nuclear set's proton baseline. Any later members are fixed in the fit.
  const Vector& uncertain_tolerances() const { return uncertain_tolerances_; }
  Prior with_uncertain_tolerances(Vector tolerances) const;

  /// A prior from PDFSet::prior() knows its set. The methods then reject data that it already contains.
  const Provenance& provenance() const;
  Prior with_provenance(Provenance provenance) const;

 private:
  MemberLayout layout_;
  Tolerances tolerances_;
  Index n_directions_;
  Vector uncertain_tolerances_;
  std::shared_ptr<const Provenance> provenance_;
};

}  // namespace pdfreweight
