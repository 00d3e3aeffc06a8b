// The Gaussian approximation of a replica set: its mean, and an axis (replica - mean) / sqrt(N - 1) for each
// replica.
#pragma once

#include "pdfreweight/dataset.hpp"
#include "pdfreweight/mixing.hpp"

namespace pdfreweight {

/// Validates `datasets` by check_datasets and returns copies. For a replica set the copies have the
/// predictions of the equivalent symmetric Hessian set: the mean, then the mean plus each axis.
std::vector<Dataset> convert_to_hessian_datasets(const Prior& prior, const std::vector<Dataset>& datasets,
                                                 const Execution& execution);

/// Applies 1 - V^T V to the replicas' offsets from their mean, with V = `contraction`, and shifts that mean
/// to the coordinates `w`.
Mixing transform_replicas(const MemberLayout& layout, const Vector& w, const Matrix& contraction);

}  // namespace pdfreweight
