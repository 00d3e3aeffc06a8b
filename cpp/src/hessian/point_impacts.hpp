// The effect of omitting each point, to first order around a minimum.
#pragma once

#include "pdfreweight/diagnostics.hpp"

namespace pdfreweight {

/// The variables of `hessian` are w, followed by any parameters. `weighted` is C^-1 times the derivative of
/// the predictions by each variable, and in its last row C^-1 times the residuals. `diagonal` is that of
/// C^-1.
PointImpacts compute_point_impacts(const Matrix& weighted, const Vector& diagonal, const Matrix& hessian,
                                   const ProfileResult& result, const Execution& execution);

}  // namespace pdfreweight
