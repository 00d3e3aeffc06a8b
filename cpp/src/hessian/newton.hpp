// Newton's method with an exact line search.
#pragma once

#include "hessian/objective.hpp"

namespace pdfreweight {

struct Minimum {
  Objective::Point point;
  int iterations;
  bool converged;  ///< the gradient vanishes and the Hessian is positive definite
};

/// Returns -hessian^-1 gradient, where `root` is the Cholesky factor of the Hessian; nullopt if `root` is
/// empty.
std::optional<Vector> compute_newton_step(const Matrix& root, const Vector& gradient);

/// Descends from w = 0 without crossing a maximum, so of several minima it finds the one connected to the
/// original fit.
Minimum minimise_objective(const Objective& objective, int max_iterations, const Execution& execution);

}  // namespace pdfreweight
