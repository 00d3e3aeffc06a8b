// Data are consistent if they fluctuate, with their uncertainties, around a true PDF that is drawn from the
// members at one sigma. That depends on neither the data set weights nor the tolerances. The first two
// questions are therefore put to the linear fit with unit weights and one tolerance, the mean.
#include "verdict/verdict.hpp"

#include <algorithm>
#include <iomanip>

#include "data/data_verdict.hpp"
#include "hessian/gaussian_approximation.hpp"
#include "hessian/solve.hpp"
#include "numerics/factors.hpp"
#include "support/message.hpp"
#include "verdict/approximation_gap.hpp"
#include "verdict/chi2_table.hpp"
#include "verdict/curvature_error.hpp"
#include "verdict/member_patterns.hpp"
#include "verdict/residuals.hpp"

namespace pdfreweight {
namespace {

/// What a method knows beyond the reduced data.
struct FitDetails {
  std::optional<DataSpectrum> spectrum;          ///< if it is known already
  std::optional<DataSpectrum> penalty_spectrum;  ///< with free parameters profiled out
  std::optional<double> max_chi2;                ///< an upper bound of the total chi2 from a non-linear fit
  Index parameter_count = 0, free_parameter_count = 0;
  bool needs_chi2_table = true;

  /// If the original fit contained the data, they are tested against the fit without them. Its coordinates x
  /// are given by w = origin + axes^T x.
  Vector origin;
  Matrix axes;
};

/// Whether the fit's chi2 differs from the one that describes how consistent data fluctuate.
bool has_rescaled_chi2(const Prior& prior, const std::vector<Dataset>& datasets) {
  return prior.uncertain_tolerances().size() > 0 ||
         std::any_of(datasets.begin(), datasets.end(),
                     [](const Dataset& data) { return data.weight() != 1; });
}

Matrix build_test_factor(const ReducedData& data, const FitDetails& details, const Execution& execution) {
  Matrix factor = get_linear_factor(data);
  if (const Index n = details.origin.size(); n > 0) {
    factor.col(n) += multiply_vector(factor.leftCols(n), details.origin);
    factor.leftCols(n) = multiply_matrices(factor.leftCols(n), transpose_matrix(details.axes), execution);
  }
  return factor;
}

DataDescription describe_one_sigma_fit(const ReducedData& data, const FitDetails& details, const Prior& prior,
                                       const Execution& execution) {
  Vector w =
      solve_one_sigma_fit(build_test_factor(data, details, execution), compute_w_variance(prior), execution);
  if (details.origin.size() > 0) w = details.origin + multiply_vector(transpose_matrix(details.axes), w);
  return describe_linear_fit(data, w, execution);
}

/// Whether the verdict tests the data against the original members, as the chi2 table does.
bool tests_original_set(const Expansion& expansion, const ProfileOptions& options) {
  const auto& eigenvectors = expansion.eigenvectors();
  return !options.remove && options.parameters.empty() && !options.exact_model &&
         std::all_of(eigenvectors.begin(), eigenvectors.end(),
                     [](const Eigenvector& d) { return d.w_plus == 1; });
}

void add_penalty_verdict(double p_value, Verdict& verdict) {
  verdict.penalty_p_value = p_value;
  if (p_value < 0.001) {
    verdict.doubt(Trust::unreliable,
                  "fewer than 0.1% of consistent experiments have so large a penalty: the data conflict with "
                  "the original fit, and a full refit is required");
  } else if (p_value < 0.05) {
    verdict.doubt(Trust::caution,
                  format_message(std::setprecision(2), "only ", 100 * p_value,
                                 "% of consistent experiments have so large a penalty: the data are in "
                                 "tension with the original fit, and a refit may differ"));
  }
}

/// `data` must be equivalent to those of build_test_datasets.
void test_consistency(const Prior& prior, const std::vector<Dataset>& input_datasets, const ReducedData& data,
                      const DataDescription& fit, FitDetails details, Verdict& verdict,
                      const Execution& execution) {
  if (fit.n_data == 0) return;
  const double tolerance = prior.tolerances().delta_chi2.mean(), w_variance = compute_w_variance(prior);
  if (!details.spectrum)
    details.spectrum = decompose_linear_factor(build_test_factor(data, details, execution), execution);
  const DataSpectrum& spectrum = *details.spectrum;

  add_member_verdict(prior, input_datasets, verdict);
  if (details.needs_chi2_table) verdict.chi2_table = decompose_chi2(prior, input_datasets, data, execution);
  const double chi2 = verdict.chi2_table ? verdict.chi2_table->with_pdf_uncertainty.total
                                         : spectrum.compute_minimum(1 / w_variance);
  add_total_chi2_verdict(std::min(chi2, details.max_chi2.value_or(chi2)),
                         double(data.likelihood.n_points() - details.free_parameter_count), verdict);
  add_outlier_verdict(
      data.datasets, fit, [&] { return describe_one_sigma_fit(data, details, prior, execution); }, verdict);
  double max_weight = 0;
  for (const Dataset& dataset : input_datasets) max_weight = std::max(max_weight, dataset.weight());
  add_low_chi2_verdict(
      input_datasets, fit,
      spectrum.count_constrained_directions(tolerance / max_weight) + double(details.parameter_count),
      verdict);

  const DataSpectrum& penalty_spectrum = details.penalty_spectrum ? *details.penalty_spectrum : spectrum;
  add_penalty_verdict(penalty_spectrum.compute_penalty_p_value(tolerance, w_variance), verdict);
}

void reduce_and_test_consistency(const Prior& prior, const std::vector<Dataset>& input_datasets,
                                 const std::vector<Dataset>& hessian_datasets, const Expansion& expansion,
                                 const DataDescription& fit, FitDetails details, Verdict& verdict,
                                 const Execution& execution) {
  const std::vector<Dataset> datasets = build_test_datasets(prior, input_datasets, hessian_datasets);
  const Likelihood likelihood(datasets, expansion.build_design(), execution);
  test_consistency(prior, input_datasets, {expansion, datasets, likelihood}, fit, std::move(details), verdict,
                   execution);
}

FitDetails collect_fit_details(const Prior& prior, const std::vector<PenaltyTerm>& terms,
                               const ProfileOptions& options, const ProfileResult& result, bool is_rescaled,
                               const Execution& execution) {
  FitDetails details;
  details.parameter_count = Index(options.parameters.size());
  for (const Parameter& parameter : options.parameters)
    details.free_parameter_count += !parameter.prior_sigma;
  if (options.remove) {
    const double tolerance = prior.tolerances().delta_chi2.mean();
    details.origin = result.w;
    details.axes = std::sqrt(tolerance / options.new_delta_chi2.value_or(tolerance)) *
                   compute_semidefinite_factor(result.covariance, result.covariance.diagonal(), execution);
    details.axes.conservativeResizeLike(Matrix::Zero(result.w.size(), result.w.size()));
    return details;
  }
  if (is_rescaled) return details;

  if (result.approximation != Approximation::linear || options.exact_model)
    details.max_chi2 = result.chi2_after + result.w.squaredNorm() / compute_w_variance(prior);
  if (!options.parameters.empty()) {
    details.penalty_spectrum = decompose_result_hessian(result, terms, execution);
  } else if (!details.max_chi2 && !options.new_delta_chi2 && prior.layout().type() != ErrorType::replicas) {
    if (const auto tolerance = prior.global_tolerance())
      details.spectrum = reuse_result_spectrum(result, *tolerance);
  }
  return details;
}

void add_profile_notes(const Prior& prior, const ProfileResult& result, Verdict& verdict) {
  add_data_notes(result, verdict);
  if (!result.replaced_cubics.empty()) {
    std::vector<Index> eigenvector_numbers = result.replaced_cubics;
    for (Index& number : eigenvector_numbers) ++number;
    verdict.notes.push_back("the cubic has its turnover inside the fitted range in eigenvector " +
                            format_list(eigenvector_numbers) +
                            "; two half-parabolas through the same members replace it");
  }
  if (!prior.global_tolerance()) {
    verdict.notes.push_back(format_message(
        std::setprecision(3), "the tolerances are unequal and the eigenvectors rotated by up to ",
        result.largest_rotation, " degrees; the more they rotate, the more the new errors are a convention"));
  }
  if (const Index n = result.mixing.n_carried; n > 0 && result.mixing.coefficients.row(0).tail(n).isZero(0)) {
    const Index end = prior.layout().n_members();
    verdict.notes.push_back(format_message("members ", end - n, "-", end - 1,
                                           " were not fitted and keep their offset from the central member"));
  }
}

}  // namespace

void add_approximation_verdict(Approximation approximation, double gap, std::optional<double> curvature_error,
                               Verdict& verdict) {
  verdict.approximation_gap = gap;
  verdict.curvature_error = curvature_error;
  // Without steps, the gap is the only sign of a non-quadratic chi2, so its threshold is lower.
  if (gap > (curvature_error ? 2 : 0.5)) {
    verdict.doubt(gap > 2 ? Trust::unreliable : Trust::caution,
                  format_message(std::setprecision(2), "the linear and the quadratic minimum are ", gap,
                                 " of the new uncertainties apart, and a refit may differ by as much"));
  } else if (curvature_error) {
    // For a given gap, a refit is usually closer to the linear minimum than to the quadratic one.
    const double distance =
        std::hypot(approximation == Approximation::linear ? gap / 2 : gap, *curvature_error);
    if (distance <= 0.8) return;
    verdict.doubt(
        Trust::caution,
        format_message(std::setprecision(2), "the gap and the curvature of the original chi2 combine to ",
                       distance, " of the new uncertainties, and a refit may differ by as much"));
  }
}

Verdict compute_profile_verdict(const Prior& prior, const std::vector<Dataset>& input_datasets,
                                const ReducedData& data, const std::vector<PenaltyTerm>& terms,
                                const ProfileOptions& options, const ProfileResult& result,
                                const Execution& execution) {
  Verdict verdict = result.verdict;
  const bool is_rescaled = has_rescaled_chi2(prior, input_datasets);
  FitDetails details = collect_fit_details(prior, terms, options, result, is_rescaled, execution);
  details.needs_chi2_table = tests_original_set(data.expansion, options);
  if (is_rescaled) {
    reduce_and_test_consistency(prior, input_datasets, data.datasets, data.expansion, result,
                                std::move(details), verdict, execution);
  } else {
    test_consistency(prior, input_datasets, data, result, std::move(details), verdict, execution);
  }
  // Exact predictions are not expanded, and a symmetric set has no quadratic terms to compare with.
  if (prior.layout().type() == ErrorType::hessian && !options.exact_model && result.n_data > 0) {
    add_approximation_verdict(result.approximation,
                              compute_approximation_gap(data, result, options.new_delta_chi2, execution),
                              estimate_curvature_error(prior, result.w), verdict);
  }
  add_profile_notes(prior, result, verdict);
  return verdict;
}

void add_consistency_verdict(const Prior& prior, const std::vector<Dataset>& input_datasets,
                             const DataDescription& fit, Verdict& verdict, const Execution& execution) {
  reduce_and_test_consistency(prior, input_datasets,
                              convert_to_hessian_datasets(prior, input_datasets, execution),
                              Expansion(prior, Approximation::linear), fit, {}, verdict, execution);
}

}  // namespace pdfreweight
