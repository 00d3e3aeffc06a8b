// The distance between the linear and the quadratic minimum of a set with member pairs.
#pragma once

#include "verdict/linear_fit.hpp"

namespace pdfreweight {

/// In units of the new uncertainties, at the prior's tolerances. For a linear `result`, the quadratic minimum
/// is estimated by one Newton step.
double compute_approximation_gap(const ReducedData& data, const ProfileResult& result,
                                 std::optional<double> new_delta_chi2, const Execution& execution);

}  // namespace pdfreweight
