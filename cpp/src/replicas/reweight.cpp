#include "pdfreweight/reweight.hpp"

#include <algorithm>
#include <cmath>

#include "data/data_chi2.hpp"
#include "data/data_verdict.hpp"
#include "data/describe.hpp"
#include "data/fingerprints.hpp"
#include "data/stacked.hpp"
#include "data/unfitted_uncertainty.hpp"
#include "data/validation.hpp"
#include "hessian/expansion.hpp"
#include "members/deviations.hpp"
#include "members/member_algebra.hpp"
#include "numerics/factors.hpp"
#include "numerics/random.hpp"
#include "replicas/moment_matching.hpp"
#include "replicas/weighted_replicas.hpp"
#include "support/message.hpp"
#include "verdict/units.hpp"
#include "verdict/verdict.hpp"

namespace pdfreweight {
namespace {

/// `tolerance` is at the confidence level of the replicas.
WeightRule build_weight_rule(const ReweightOptions& options, const std::vector<Dataset>& datasets,
                             double tolerance) {
  double n_data = 0;
  for (const Dataset& data : datasets) n_data += data.weight() * double(data.n_data());
  return {options.formula, n_data,
          options.divisor.value_or(options.formula == WeightFormula::giele_keller ? tolerance : 1)};
}

void assign_n_eff(ReweightResult& result) {
  const Estimate n_eff = result.accumulator.n_eff();
  result.n_eff = n_eff.value(0, 0), result.n_eff_error = n_eff.mc_error(0, 0);
}

Vector compute_replica_chi2(const MemberLayout& layout, const std::vector<Dataset>& datasets,
                            const Execution& execution) {
  const Matrix predictions = stack_predictions(datasets, 1 + layout.n_core());
  // Multiplicative systematics scale with the mean of the replicas.
  const std::vector<Dataset> centred =
      replace_predictions(datasets, compute_central_values(layout, predictions).transpose());
  return compute_data_chi2(Likelihood(centred, {}, execution), centred,
                           predictions.bottomRows(layout.n_core()), execution);
}

ReweightResult reweight_stored(const Prior& prior, const std::vector<Dataset>& datasets,
                               const ReweightOptions& options, const Execution& execution) {
  const MemberLayout& layout = prior.layout();
  const Index n = layout.n_core();
  if (options.n_replicas || options.draw.asymmetric)
    throw_input_error("a replica set has a fixed sample of ", n, " replicas, so none can be drawn");
  const bool has_external_chi2 = options.replica_chi2.size() > 0;
  if (has_external_chi2 && options.formula == WeightFormula::chi_squared &&
      options.replica_chi2.minCoeff() <= 0)
    reject_nonpositive_chi2(options.replica_chi2.minCoeff());
  const Vector chi2 =
      has_external_chi2 ? options.replica_chi2 : compute_replica_chi2(layout, datasets, execution);
  const WeightRule rule = build_weight_rule(options, datasets, *prior.global_tolerance());

  ReweightResult result(weight_stored_replicas(prior, rule, chi2, execution));
  result.replica_tolerance = *prior.global_tolerance();
  result.weights = rule.weights(result.replica_chi2);
  assign_n_eff(result);
  result.w = (result.weights.array() - 1) * std::sqrt(double(n - 1)) / double(n);
  result.penalty_ratio = result.w.squaredNorm();
  result.penalty = result.penalty_ratio * *prior.global_tolerance();

  Vector central = Vector::Zero(layout.n_members());
  central.segment(1, n) = result.weights / double(n);
  // Member k is the weighted mean, plus sqrt(probability k) times replica k's offset from it.
  const Vector scales = central.segment(1, n).cwiseSqrt();
  result.gaussian =
      assemble_factored_mixing(layout, ErrorType::symmhessian,
                               build_selection_factors(layout, central, list_replica_indices(layout), scales,
                                                       Vector::Ones(n) - scales, 1));
  result.mixing = unweight(prior, result.weights, options.n_unweighted);
  const Index count = result.mixing.layout.n_core();
  result.verdict.notes.push_back(
      format_message("the reported numbers use the weights; in the new set of ", count, " replicas, ",
                     describe_unweighting_noise(
                         result.weights, Vector(result.mixing.coefficients.row(0).segment(1, n)), count),
                     "; a larger `n_unweighted` reduces both"));
  return result;
}

/// Builds the unweighted and the Gaussian set. Unfitted eigenvectors keep their full uncertainty in both.
void build_drawn_mixings(const Prior& prior, const ReweightOptions& options, ReweightResult& result) {
  const MemberLayout& layout = prior.layout();
  const Vector mean = result.accumulator.mean().value.row(0);
  const Vector central = Vector::Unit(layout.n_members(), 0) + result.offsets.transpose() * mean;
  const Matrix all_offsets = compute_one_sigma_scale(layout) * compute_hessian_offsets(layout, false);
  const auto unfitted = all_offsets.bottomRows(all_offsets.rows() - prior.n_directions());

  const Matrix covariance = result.accumulator.covariance().value;
  const Matrix root = compute_semidefinite_factor(covariance, covariance.diagonal());
  Matrix offsets(root.rows() + unfitted.rows(), layout.n_members());
  offsets.topRows(root.rows()) = multiply_matrices(root, result.offsets);
  offsets.bottomRows(unfitted.rows()) = unfitted;
  const auto confidence_level = layout.confidence_level() ? std::optional(one_sigma) : std::nullopt;
  result.gaussian = assemble_mixing(layout, ErrorType::symmhessian, confidence_level, central, offsets,
                                    compute_one_sigma_scale(layout));

  // The coordinates of a new replica are the accumulator's values, then those of the unfitted eigenvectors.
  const Index direction_count = offsets.rows(), coordinate_count = mean.size() + unfitted.rows();
  const Index count = options.n_unweighted.value_or(
      std::max(std::clamp<Index>(std::lround(result.n_eff), 2, 100), direction_count + 1));
  const Accumulator::Sample sample = result.accumulator.sample();
  const std::vector<Index> selected_indices = resample_systematically(sample.weights, count);
  Matrix gaussians(count, unfitted.rows()), coordinates(count, coordinate_count);
  fill_gaussian(options.draw.seed, 1, 0, gaussians.size(), gaussians.data());
  coordinates.leftCols(mean.size()) = sample.values(selected_indices, Eigen::seqN(0, mean.size()));
  coordinates.rightCols(unfitted.rows()) = gaussians;
  Matrix target = Matrix::Identity(coordinate_count, coordinate_count);
  target.topLeftCorner(mean.size(), mean.size()) = covariance;
  if (!match_moments(coordinates, target, options.draw.seed)) {
    result.verdict.notes.push_back("the new set has the reported means, but " +
                                   describe_unmatched_sample(count, direction_count) + " (`n_unweighted`)");
  }
  Matrix member_coefficients = multiply_matrices(coordinates.leftCols(mean.size()), result.offsets) +
                               multiply_matrices(coordinates.rightCols(unfitted.rows()), unfitted);
  member_coefficients.rowwise() += central.transpose();
  result.mixing = assemble_replica_mixing(layout, member_coefficients);
}

ReweightResult reweight_drawn(const Prior& prior, const std::vector<Dataset>& datasets,
                              const ReweightOptions& options, const Execution& execution) {
  const Index n = prior.n_directions(), n_replicas = options.n_replicas.value_or(1000000);
  check_drawn_replica_count(n_replicas);
  if (options.replica_chi2.size() > 0)
    throw_input_error(
        "replica_chi2 needs a replica set; the chi2 of drawn replicas is computed from the data sets");
  const bool asymmetric = options.draw.asymmetric;
  const auto [curvatures, tolerance, widths] = DrawDistribution(prior, asymmetric);

  // With equal steps, the quadratic expansion's E is Eq. (37)'s response to |w|.
  const Expansion expansion(Prior(prior.layout(), {Vector::Constant(1, tolerance), {}}, n),
                            asymmetric ? Approximation::quadratic : Approximation::linear);
  const Likelihood likelihood(datasets, expansion.build_design(), execution);
  Matrix factor = likelihood.factor();
  factor.leftCols(widths.size()) *= widths.asDiagonal();
  ReweightResult result(weight_drawn_replicas(prior, build_weight_rule(options, datasets, tolerance),
                                              compute_triangular_factor(std::move(factor), execution),
                                              n_replicas, options.draw, execution));
  result.replica_tolerance = tolerance;
  assign_n_eff(result);
  const Estimate mean = result.accumulator.mean(), penalty = result.accumulator.penalty(curvatures);
  result.w = mean.value.row(0).head(n), result.w_error = mean.mc_error.row(0).head(n);
  result.penalty = penalty.value(0, 0), result.penalty_error = penalty.mc_error(0, 0);
  result.penalty_ratio = result.w.squaredNorm();

  build_drawn_mixings(prior, options, result);
  return result;
}

void compute_verdict(const Prior& prior, ReweightResult& result) {
  Verdict& verdict = result.verdict;
  const bool is_stored = prior.layout().type() == ErrorType::replicas;
  result.mixing.objection = describe_low_n_eff(result.n_eff, result.accumulator.n_replicas());
  if (!result.mixing.objection.empty()) return verdict.doubt(Trust::unusable, result.mixing.objection);
  if (result.n_eff < 50) {
    verdict.doubt(
        Trust::caution,
        format_message("only ", std::lround(result.n_eff), " effective replicas remain, so the mean is ",
                       "uncertain by ", std::lround(100 / std::sqrt(result.n_eff)), "% of the PDF error"));
  }
  if (!is_stored) {
    if (result.accumulator.rule().formula == WeightFormula::chi_squared) {
      verdict.doubt(Trust::caution,
                    "chi-squared weights ignore the tolerance, and in general do not reproduce a refit of a "
                    "Hessian set");
    }
    if (!prior.layout().confidence_level())
      verdict.notes.push_back(
          "the members' confidence level is not known, so the replicas are at that confidence level, not "
          "rescaled to one sigma");
    if (!prior.global_tolerance())
      verdict.notes.push_back("the tolerances are unequal; the new errors are for their mean");
  }
  add_data_notes(result, verdict);
}

/// Replicas that are drawn from pairs follow the linear profile, so they share its distance from a refit.
void add_linear_profile_verdict(const Prior& prior, const std::vector<Dataset>& datasets, Verdict& verdict,
                                const Execution& execution) {
  if (prior.layout().type() != ErrorType::hessian || prior.tolerances().steps.size() == 0) return;
  ProfileOptions options;
  options.approximation = Approximation::linear;
  const Verdict linear = profile(prior, datasets, options, execution).verdict;
  if (linear.curvature_error)
    add_approximation_verdict(Approximation::linear, *linear.approximation_gap, linear.curvature_error,
                              verdict);
}

}  // namespace

ReweightResult reweight(const Prior& prior, const std::vector<Dataset>& input_datasets,
                        const ReweightOptions& options, const Execution& execution) {
  check_datasets(prior, input_datasets);
  Provenance provenance = build_fit_provenance(prior, input_datasets);
  const std::vector<Dataset> datasets = add_unfitted_uncertainty(prior, input_datasets);
  // An external chi2 need not follow from the values and uncertainties of the data sets.
  const bool is_chi2_from_data = options.replica_chi2.size() == 0;
  if (is_chi2_from_data) check_units(prior, input_datasets);
  const MemberLayout& layout = prior.layout();
  ReweightResult result = (layout.type() == ErrorType::replicas ? reweight_stored : reweight_drawn)(
      prior, datasets, options, execution);
  const Matrix predictions = stack_predictions(datasets, 1 + prior.n_fitted());
  Matrix before_and_after(2, predictions.cols());
  before_and_after << compute_central_values(layout, predictions).transpose(),
      result.gaussian.coefficients.multiply(predictions, 1, execution);
  describe_data(datasets, before_and_after, result, execution);
  result.matching_tolerance = matching_tolerance(result.chi2_before, result.accumulator.rule().n_data);
  compute_verdict(prior, result);
  if (is_chi2_from_data) {
    add_consistency_verdict(prior, input_datasets, result, result.verdict, execution);
    add_linear_profile_verdict(prior, input_datasets, result.verdict, execution);
  }
  result.mixing.description = format_message("Bayesian reweighting (", name_of(options.formula), ") with ",
                                             format_dataset_names(datasets));
  result.mixing.provenance = std::move(provenance);
  return result;
}

}  // namespace pdfreweight
