// The error of a result that is due to a non-quadratic chi2 of the original fit.
#pragma once

#include "pdfreweight/prior.hpp"

namespace pdfreweight {

/// An estimate from the steps dz of a set with pairs, in units of the new uncertainties. Returns nullopt if
/// the steps are unknown, or if they only repeat the tolerances, as those of a linear result do.
std::optional<double> estimate_curvature_error(const Prior& prior, const Vector& w);

}  // namespace pdfreweight
