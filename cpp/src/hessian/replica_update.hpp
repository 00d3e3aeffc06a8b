// The linear profile of a replica set, solved in the space of the data points.
#pragma once

#include "pdfreweight/profile.hpp"

namespace pdfreweight {

struct ReplicaFit {
  Vector w;
  ReplicaUpdate update;
};

/// Minimises |factor (w, 1)|^2 + tolerance |w|^2, in O(rows^2 columns) operations.
ReplicaFit fit_replicas(const Matrix& factor, double tolerance, const Execution& execution);

/// Returns V such that 1 - V^T V is the symmetric square root of the new covariance. Of all square roots it
/// changes each replica least, as in an ensemble transform filter.
Matrix compute_contraction(const ReplicaUpdate& update);

/// s^T H^-1 s for each row s of `slopes`.
Vector propagate_variances(const ReplicaUpdate& update, const MatrixView& slopes, const Execution& execution);

}  // namespace pdfreweight
