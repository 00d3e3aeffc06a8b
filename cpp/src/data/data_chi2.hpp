// The evaluation behind DataChi2, for callers that have already validated their data sets.
#pragma once

#include "data/likelihood.hpp"

namespace pdfreweight {

/// One chi2 for each row of `predictions`. `likelihood` must have been built from `datasets`.
Vector compute_data_chi2(const Likelihood& likelihood, const std::vector<Dataset>& datasets,
                         const MatrixView& predictions, const Execution& execution);

}  // namespace pdfreweight
