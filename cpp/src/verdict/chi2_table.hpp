// The chi2 table of data that are reduced already.
#pragma once

#include "pdfreweight/chi2_table.hpp"
#include "verdict/linear_fit.hpp"

namespace pdfreweight {

/// `data` must be equivalent to build_test_datasets() of `input_datasets`, with the slopes of the linear
/// approximation.
Chi2Table decompose_chi2(const Prior& prior, const std::vector<Dataset>& input_datasets,
                         const ReducedData& data, const Execution& execution);

}  // namespace pdfreweight
