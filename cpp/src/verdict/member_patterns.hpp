// Predictions whose members do not have the pattern of the declared error type.
#pragma once

#include "pdfreweight/dataset.hpp"
#include "pdfreweight/prior.hpp"
#include "pdfreweight/verdict.hpp"

namespace pdfreweight {

/// Detects error members with a common offset from member 0, replicas that are declared as eigenvectors, and
/// pairs that are declared as independent members. It samples a few points of each data set.
void add_member_verdict(const Prior& prior, const std::vector<Dataset>& datasets, Verdict& verdict);

}  // namespace pdfreweight
