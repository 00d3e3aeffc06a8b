// Members that are not fitted, but count as an uncertainty of the predictions.
#pragma once

#include "pdfreweight/dataset.hpp"
#include "pdfreweight/prior.hpp"

namespace pdfreweight {

/// With the number of the eigenvector, the name of a systematic that with_uncertainty() adds.
constexpr std::string_view unfitted_systematic_prefix = "unfitted direction ";

/// `datasets` with the correlated systematics of Prior::uncertain_tolerances().
std::vector<Dataset> add_unfitted_uncertainty(const Prior& prior, std::vector<Dataset> datasets);

}  // namespace pdfreweight
