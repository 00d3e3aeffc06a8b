// The convention of xFitter and of the LHC papers that use it: whatever the tolerance of the original fit,
// chi2 increases by 1 at the members rescaled to 68%.
#pragma once

#include "pdfreweight/prior.hpp"

namespace pdfreweight {

/// The chi2 increase at the members as they are stored: 1.645^2 at 90%. It is exactly 1 at 68%, which sets
/// record for one sigma, and if the confidence level is not known.
PDFREWEIGHT_API double compute_xfitter_tolerance(const MemberLayout& layout);

/// Replaces the tolerances of the fitted members, and of those that count as an uncertainty. Throws
/// InputError if the confidence level is not known.
PDFREWEIGHT_API Prior apply_xfitter_convention(const Prior& prior);

/// Whether all fitted members have that tolerance, to the precision with which a written set records it.
PDFREWEIGHT_API bool has_xfitter_tolerance(const Prior& prior);

}  // namespace pdfreweight
