// Validation of the data sets of one call, against each other and against the prior.
#pragma once

#include "pdfreweight/dataset.hpp"
#include "pdfreweight/prior.hpp"

namespace pdfreweight {

/// As check_counted_once, and also throws InputError if the predictions are not for the members of `prior`.
void check_datasets(const Prior& prior, const std::vector<Dataset>& datasets);

}  // namespace pdfreweight
