// Goodness of fit for explicit predictions, without an expansion.
#pragma once

#include "pdfreweight/data_fit.hpp"
#include "pdfreweight/dataset.hpp"

namespace pdfreweight {

/// Fills `result`. The rows of `predictions` cover all points: before, after, and then any one-sigma
/// variations to propagate into the uncertainties of the nuisance parameters.
void describe_data(const std::vector<Dataset>& datasets, const MatrixView& predictions,
                   DataDescription& result, const Execution& execution);

/// Sums the data sets' points and weighted chi2.
void add_totals(DataDescription& result);

}  // namespace pdfreweight
