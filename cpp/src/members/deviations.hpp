// The Gaussian approximation of a set of any error type: central values and independent deviations. `values`
// has a row for each member.
#pragma once

#include "pdfreweight/members.hpp"

namespace pdfreweight {

/// Member 0, or the mean of the replicas.
Vector compute_central_values(const MemberLayout& layout, const MatrixView& values);

/// A row d for each eigenvector or replica, such that the sum of d^T d is the covariance of the values.
Matrix compute_deviations(const MemberLayout& layout, const MatrixView& values);

/// The deviations with each column normalised to unit length, or zero if it does not vary. Validates
/// `values`.
Matrix compute_unit_deviations(const MemberLayout& layout, const MatrixView& values);

}  // namespace pdfreweight
