// Tests of the Gaussian approximation by which a replica set is profiled.
#pragma once

#include "pdfreweight/profile.hpp"

namespace pdfreweight {

/// Tests the coverage, the shape and the linearity of a profiled replica set, in O(replicas x points x
/// rank) operations plus the calls of `replica_model`, which may be empty. `datasets` have the predictions
/// of the replicas themselves. Does nothing for a Hessian set.
void add_replica_verdict(const Prior& prior, const std::vector<Dataset>& datasets,
                         const decltype(ProfileOptions::replica_model)& replica_model,
                         const ProfileResult& result, Verdict& verdict, const Execution& execution);

}  // namespace pdfreweight
