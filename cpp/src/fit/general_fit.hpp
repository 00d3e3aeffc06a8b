// Profiling with free parameters, with exact predictions, or both.
#pragma once

#include "fit/general_objective.hpp"
#include "fit/parameter_errors.hpp"

namespace pdfreweight {

/// Returns f with f^T f the inverse of `hessian`.
Matrix compute_covariance_factor(Matrix hessian);

bool has_fitted_variation(const Model& model);

/// Descends from x = 0, and sets the iteration count and the cross terms of `result`.
GeneralObjective::Point find_general_minimum(GeneralObjective& objective, const Model& model,
                                             const ProfileOptions& options, ProfileResult& result);

/// The Hessian of w that gives the new error members: parameter variations are fixed, and other parameters
/// profiled.
Matrix compute_member_hessian(const Model& model, const GeneralObjective::Point& minimum);

/// In these two, `factor` is the covariance factor of the Hessian at `minimum`.
ParameterResponse compute_parameter_response(const Prior& prior, const Model& model,
                                             const GeneralObjective& objective,
                                             const GeneralObjective::Point& minimum, const Matrix& factor,
                                             const Execution& execution);
FittedParameters describe_fitted_parameters(const Prior& prior, const Model& model,
                                            const GeneralObjective& objective,
                                            const std::vector<Dataset>& datasets,
                                            const GeneralObjective::Point& minimum, const Matrix& factor,
                                            const Execution& execution);

/// Fills `result` except for its verdict, and returns the penalty terms that were used.
std::vector<PenaltyTerm> fit_general_model(const Prior& prior, const Expansion& expansion,
                                           const std::vector<Dataset>& datasets,
                                           const ProfileOptions& options, ProfileResult& result,
                                           const Execution& execution);

}  // namespace pdfreweight
