// The search for the new error members.
#pragma once

#include "hessian/objective.hpp"

namespace pdfreweight {

struct ErrorMembers {
  Matrix w;  ///< a row for each member: plus, then minus, for each new eigenvector
  Vector delta_chi2, steps;
  Matrix rotation, covariance;
  std::optional<double> new_delta_chi2;  ///< as requested
};

/// The Hessian and, unless null, the point that holds its separate terms, for refine_spectrum.
struct Curvature {
  const Matrix& hessian;
  const Objective::Point* point;
};

/// Takes a row of `steps` for each eigenvector, and returns the multiples at which chi2 has increased by
/// `chi2_increases`: for +steps[0], -steps[0], +steps[1], ...
using LineSearch = std::function<Vector(const Matrix& steps, const Vector& chi2_increases)>;

/// With a global tolerance, searches along each eigenvector of the Hessian H for the first point at which
/// chi2 has increased by the tolerance. With unequal tolerances, does the same for T^-1 H T^-1, in
/// coordinates in which the old members lie at unit distance; each new member's tolerance is then the mean of
/// the old ones, weighted by the components of its eigenvector.
ErrorMembers find_error_members(const Expansion& expansion, const Vector& minimum, const Curvature& curvature,
                                std::optional<double> new_delta_chi2, const LineSearch& search_line);

}  // namespace pdfreweight
