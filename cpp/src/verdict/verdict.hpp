// The verdict's three questions: is the input sane, do the data agree with the original fit, and does the
// approximation hold?
#pragma once

#include "verdict/linear_fit.hpp"

namespace pdfreweight {

/// Extends result.verdict. `data` are the data sets as they were fitted. With free parameters or an exact
/// model, their predictions are shifted so that the expansion reproduces the fitted ones.
Verdict compute_profile_verdict(const Prior& prior, const std::vector<Dataset>& input_datasets,
                                const ReducedData& data, const std::vector<PenaltyTerm>& terms,
                                const ProfileOptions& options, const ProfileResult& result,
                                const Execution& execution);

/// Answers the third question for a set with pairs, and stores both figures.
void add_approximation_verdict(Approximation approximation, double gap, std::optional<double> curvature_error,
                               Verdict& verdict);

/// Answers the first two questions for a `fit` by any other method.
void add_consistency_verdict(const Prior& prior, const std::vector<Dataset>& input_datasets,
                             const DataDescription& fit, Verdict& verdict, const Execution& execution);

}  // namespace pdfreweight
