// The uncertainties of fitted parameters, propagated through the estimator.
#pragma once

#include <set>

#include "pdfreweight/dataset.hpp"
#include "pdfreweight/parameters.hpp"

namespace pdfreweight {

/// The linear response of the fitted parameters to their inputs, with a row for each parameter.
struct ParameterResponse {
  Matrix data;     ///< g: the derivative with respect to each data point
  Matrix members;  ///< the shift for one sigma along each eigenvector of the set
  Matrix priors;   ///< the shift for one sigma of each parameter's prior
};

/// The terms of the parameters' covariance. ParameterVariances describes each.
struct ParameterCovariances {
  Matrix uncorrelated, correlated, matrix, scale, pdf, prior;
};

/// The last `n_pdf_systematics` systematics of each data set represent unfitted members, which
/// `response.members` includes, and are therefore skipped. The data sets' weights belong to the estimator, so
/// the covariance of the data excludes them.
ParameterCovariances propagate_to_parameters(const ParameterResponse& response,
                                             const std::vector<Dataset>& datasets, Index n_pdf_systematics,
                                             const std::set<std::string>& scale_names);

/// Sets the covariance and the uncertainties of `fitted`.
void assign_parameter_errors(const ParameterCovariances& parts, FittedParameters& fitted);

}  // namespace pdfreweight
