// Data and predictions that differ by a large common factor.
#pragma once

#include "pdfreweight/dataset.hpp"
#include "pdfreweight/prior.hpp"

namespace pdfreweight {

/// Throws InputError if most points of a data set are a common factor of 7 or more (50 for fewer than three
/// points) from their predictions, and neither their uncertainties nor the PDFs' explain that.
void check_units(const Prior& prior, const std::vector<Dataset>& datasets);

}  // namespace pdfreweight
