// Giving a finite sample of replicas exactly the mean and covariance that it is meant to represent.
#pragma once

#include <cstdint>
#include <string>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

/// Centres the rows of `sample`. If there are more rows than the rank of `covariance`, also transforms them
/// so that their covariance, with the divisor rows - 1 as in LHAPDF, equals it. Of all such transformations
/// this one changes the whitened rows least. Returns whether the covariance was matched.
bool match_moments(Matrix& sample, const Matrix& covariance, std::uint64_t seed);

/// States the rms error of the uncertainties from `count` replicas that cannot span `direction_count`.
std::string describe_unmatched_sample(Index count, Index direction_count);

/// States the rms errors of the means and uncertainties of an unweighted set. `fractions` holds the number of
/// copies of each replica, over the size `count` of that set.
std::string describe_unweighting_noise(const VectorView& weights, const VectorView& fractions, Index count);

}  // namespace pdfreweight
