#include "pdfreweight/profile.hpp"

#include <algorithm>
#include <cmath>

#include "data/data_verdict.hpp"
#include "data/fingerprints.hpp"
#include "fit/general_fit.hpp"
#include "hessian/gaussian_approximation.hpp"
#include "hessian/replica_verdict.hpp"
#include "hessian/solve.hpp"
#include "pdfreweight/deferred_verdict.hpp"
#include "support/message.hpp"
#include "verdict/units.hpp"
#include "verdict/verdict.hpp"

namespace pdfreweight {
namespace {

void describe_minimum(const Expansion& expansion, const std::vector<PenaltyTerm>& terms,
                      ProfileResult& result) {
  for (Index k = 0; k < result.w.size(); ++k) {
    const Eigenvector& d = expansion.eigenvectors()[k];
    const double w = result.w[k], penalty = terms[k].compute_value(w);
    result.penalty += penalty;
    result.penalty_ratio += penalty / (expansion.is_linear() ? d.scale * d.scale : d.get_tolerance_at(w));
    result.largest_shift = std::max(result.largest_shift, w / (w < 0 ? d.w_minus : d.w_plus));
  }
  if (result.replica_update) return;
  result.largest_rotation = std::acos(std::min(1.0, result.rotation.diagonal().minCoeff())) * 180 / M_PI;
}

/// Shifts all members' predictions by the change that the parameters, or an exact model, made to the fit.
void shift_to_fitted_predictions(const Expansion& expansion, const ProfileResult& result,
                                 std::vector<Dataset>& datasets, const Execution& execution) {
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    const Vector shift =
        result.datasets[d].theory_after - compute_prediction(expansion, result.w, datasets[d], execution);
    datasets[d] =
        datasets[d].with_predictions(datasets[d].predictions().view().rowwise() + shift.transpose());
  }
}

/// What the verdict needs from the fit. `likelihood` refers to `datasets`.
struct FitState {
  Prior prior;
  std::vector<Dataset> input_datasets, datasets;
  ProfileOptions options;
  Expansion expansion;
  std::optional<Likelihood> likelihood = {};
  std::vector<PenaltyTerm> terms = {};

  Verdict compute_verdict(const ProfileResult& result, const Execution& execution) const {
    Verdict verdict = compute_profile_verdict(prior, input_datasets, {expansion, datasets, *likelihood},
                                              terms, options, result, execution);
    add_replica_verdict(prior, input_datasets, options.replica_model, result, verdict, execution);
    return verdict;
  }
};

/// A data set may borrow its matrices. This sum over their diagonals detects a buffer that was refilled.
double sum_sampled_entries(const std::vector<Dataset>& datasets) {
  constexpr Index sample_count = 61;
  double sum = 0;
  for (const Dataset& data : datasets) {
    for (const SharedMatrix* matrix : {&data.predictions(), &data.errors().correlated}) {
      for (Index i = 0; i < sample_count && !matrix->empty(); ++i)
        sum += matrix->row(i * matrix->rows() / sample_count)[i * matrix->cols() / sample_count];
    }
  }
  return sum;
}

/// Beyond this count, the factors of the nuisance parameters are large and the verdict's cost is negligible.
constexpr Index max_deferred_nuisance_count = 256;

}  // namespace

DeferredProfileResult profile_with_deferred_verdict(const Prior& prior,
                                                    const std::vector<Dataset>& input_datasets,
                                                    const ProfileOptions& options,
                                                    const Execution& execution) {
  DeferredProfileResult result;
  result.approximation = resolve_approximation(prior, options);
  const auto state = std::make_shared<FitState>(
      FitState{prior, input_datasets, convert_to_hessian_datasets(prior, input_datasets, execution), options,
               Expansion(prior, result.approximation)});
  std::vector<Dataset>& datasets = state->datasets;
  const Expansion& expansion = state->expansion;
  Provenance provenance = build_fit_provenance(prior, input_datasets, options.remove);
  const bool is_general = !options.parameters.empty() || options.exact_model;
  if (options.parameters.empty()) check_units(prior, input_datasets);
  if (is_general) {
    state->terms = fit_general_model(prior, expansion, datasets, options, result, execution);
    shift_to_fitted_predictions(expansion, result, datasets, execution);
    // A parameter, such as a free normalisation, may account for any factor.
    if (!options.parameters.empty()) check_units(prior, datasets);
  }
  const Likelihood& likelihood = state->likelihood.emplace(datasets, expansion.build_design(), execution);
  if (!is_general)
    state->terms = fit_expansion(prior, expansion, datasets, likelihood, options, result, execution);
  describe_minimum(expansion, state->terms, result);

  if (is_general || options.replica_model || likelihood.has_dense_factor() ||
      result.nuisances.values.size() > max_deferred_nuisance_count) {
    result.verdict = state->compute_verdict(result, execution);
  } else {
    result.compute_verdict = [state, threads = execution.threads,
                              checksum = sum_sampled_entries(input_datasets)](const ProfileResult& fit) {
      if (sum_sampled_entries(state->input_datasets) != checksum) {
        throw_input_error("the predictions or systematics of ", format_dataset_names(state->datasets),
                          " were modified after the fit; give the data set copies of those arrays");
      }
      return state->compute_verdict(fit, {threads, {}});
    };
  }
  result.mixing.description = std::string(name_of(result.approximation)) + " Hessian reweighting " +
                              (options.remove ? "without " : "with ") + format_dataset_names(datasets);
  result.mixing.provenance = std::move(provenance);
  return result;
}

ProfileResult profile(const Prior& prior, const std::vector<Dataset>& datasets, const ProfileOptions& options,
                      const Execution& execution) {
  DeferredProfileResult result = profile_with_deferred_verdict(prior, datasets, options, execution);
  result.get_verdict();
  return std::move(static_cast<ProfileResult&>(result));
}

}  // namespace pdfreweight
