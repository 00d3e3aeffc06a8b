// The distribution from which replicas of a Hessian set are drawn.
#pragma once

#include "pdfreweight/prior.hpp"

namespace pdfreweight {

/// Unequal tolerances are reduced to one, their mean, by drawing each eigenvector with its own width.
struct DrawDistribution {
  DrawDistribution(const Prior& prior, bool asymmetric);

  Vector curvatures;  ///< of the prior's chi2 along each fitted eigenvector
  double tolerance;   ///< at the confidence level of the replicas
  Vector widths;      ///< the factor from random number to value, for w and, if `asymmetric`, for |w|
};

[[noreturn]] void reject_nonpositive_chi2(double chi2);
void check_drawn_replica_count(Index n_replicas);

}  // namespace pdfreweight
