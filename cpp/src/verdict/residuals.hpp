// Residuals that are too large or too small for the uncertainties of the data.
#pragma once

#include <functional>

#include "pdfreweight/data_fit.hpp"
#include "pdfreweight/dataset.hpp"
#include "pdfreweight/verdict.hpp"

namespace pdfreweight {

/// Tests the total `chi2`, which includes the PDF covariance at one sigma.
void add_total_chi2_verdict(double chi2, double degrees_of_freedom, Verdict& verdict);

/// Names the data sets, points and nuisance parameters that are too far out for their number. A tolerance
/// leaves part of a true PDF shift in the residuals of `fit`, so each must also be an outlier in
/// describe_one_sigma_fit(), the fit with the members at one sigma. That is called only if needed.
void add_outlier_verdict(const std::vector<Dataset>& datasets, const DataDescription& fit,
                         const std::function<DataDescription()>& describe_one_sigma_fit, Verdict& verdict);

/// Tests for a chi2 near zero, in total and in each data set, except for pseudodata that equal a member's
/// predictions. The fit absorbs `fitted_count` degrees of freedom.
void add_low_chi2_verdict(const std::vector<Dataset>& datasets, const DataDescription& fit,
                          double fitted_count, Verdict& verdict);

}  // namespace pdfreweight
