// Partial fits and Lagrange scans, which reuse one reduction of the data.
#include <cmath>

#include "hessian/gaussian_approximation.hpp"
#include "hessian/solve.hpp"
#include "hessian/subset_fits.hpp"
#include "members/checks.hpp"
#include "numerics/factors.hpp"
#include "numerics/parallel.hpp"
#include "pdfreweight/diagnostics.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

SubsetFit compute_partial_fit(const Prior& prior, const Expansion& expansion, const Matrix& factor,
                              const ProfileOptions& options, const Execution& execution) {
  const Index n = expansion.size();
  Vector tolerances(n);
  for (Index k = 0; k < n; ++k)
    tolerances[k] = options.new_delta_chi2.value_or(std::pow(expansion.eigenvectors()[k].scale, 2));
  // The error members are computed only if they can replace a cubic, or improve the accuracy of the
  // variances.
  const bool has_precise_data =
      (compute_squared_column_norms(factor.leftCols(n)).array() > 1e7 * tolerances.array()).any();
  if (has_precise_data || options.remove || options.approximation == Approximation::cubic) {
    ProfileResult result;
    fit_factor(prior, expansion, factor, options, result, execution);
    return {result.w, 0, constrained_directions(result)};
  }
  const Objective::Point point =
      minimise_factor(expansion, factor, {}, options.max_iterations, execution).point;
  return {point.w, point.value,
          double(n) -
              compute_squared_column_norms(compute_variance_factor(point.root, execution)).dot(tolerances)};
}

}  // namespace

PartialFits partial_fits(const Prior& prior, const std::vector<Dataset>& input_datasets,
                         const ProfileOptions& requested, const Execution& execution) {
  if (!requested.parameters.empty() || requested.exact_model)
    throw_input_error("with parameters or an exact model, leave out a data set by fitting again");
  ProfileOptions options = requested;
  options.approximation = resolve_approximation(prior, requested);
  const std::vector<Dataset> datasets = convert_to_hessian_datasets(prior, input_datasets, execution);
  const Expansion expansion(prior, *options.approximation);
  const Likelihood likelihood(datasets, expansion.build_design(), execution);
  const SubsetMethod method{
      [&](const Matrix& factor) { return compute_partial_fit(prior, expansion, factor, options, execution); },
      expansion.is_linear() && !options.remove && !options.new_delta_chi2};
  SubsetFits subsets = fit_subsets(expansion, datasets, likelihood, method, execution);
  PartialFits fits;
  for (SubsetFit& fit : subsets.alone) fits.alone.push_back({std::move(fit.w), fit.constrained_directions});
  for (SubsetFit& fit : subsets.without)
    fits.without.push_back({std::move(fit.w), fit.constrained_directions});
  return fits;
}

// The constraint is a precise pseudo-measurement of the observable, which acts as a Lagrange multiplier does.
// It adds one row to the factor.
LagrangeScan lagrange_scan(const Prior& prior, const std::vector<Dataset>& input_datasets,
                           const ProfileResult& result, const VectorView& observable,
                           const VectorView& multiples, const Execution& execution) {
  const Expansion expansion(prior, result.approximation);
  if (!result.parameters.names.empty())
    throw_input_error("the result has parameters; call GeneralFit::scan_observable");
  check_result(result, expansion, input_datasets);
  check_member_count(observable, prior.layout().n_members(), expansion.n_members(), "the observable");
  if (!multiples.allFinite()) throw_input_error("the scan positions in multiples must be finite");
  const Matrix members = observable.head(expansion.n_members()),
               new_members = result.mixing.apply(members, execution);
  const Uncertainty posterior = uncertainty(result.mixing.layout.leading(new_members.rows()), new_members);
  if (posterior.symmetric[0] == 0)
    throw_input_error("the observable does not depend on the fitted eigenvectors");
  const double constraint_sigma =
      0.03 * posterior.symmetric[0] / std::sqrt(prior.tolerances().delta_chi2.mean());
  Errors errors;
  errors.uncorrelated = Vector::Constant(1, constraint_sigma);
  const Dataset constraint = convert_to_hessian_datasets(
      prior.with_uncertain_tolerances({}), {Dataset("", posterior.central, members, errors)}, execution)[0];

  const std::vector<Dataset> datasets = convert_to_hessian_datasets(prior, input_datasets, execution);
  const Design design = expansion.build_design();
  const Likelihood likelihood(datasets, design, execution);
  Matrix row(design.chi2_scale.size(), 1), factor(likelihood.factor().rows() + 1, row.size());
  design.fill(constraint, 0, row);
  factor.topRows(likelihood.factor().rows()) = likelihood.factor();

  const Index n = multiples.size();
  LagrangeScan scan{Vector(n), Vector::Constant(n, -result.penalty), Matrix(datasets.size(), n)};
  for (Index i = 0; i < n; ++i) {
    report_progress(execution, "scanning", i, n);
    factor.bottomRows(1) = row.transpose() / constraint_sigma;
    factor(factor.rows() - 1, factor.cols() - 1) -= multiples[i] * posterior.symmetric[0] / constraint_sigma;
    const auto [point, terms] = minimise_factor(expansion, factor, result.replaced_cubics,
                                                ProfileOptions{}.max_iterations, execution);
    const Vector& w = point.w;
    scan.values[i] = compute_prediction(expansion, w, constraint, execution)[0];
    for (Index k = 0; k < w.size(); ++k) scan.penalty[i] += terms[k].compute_value(w[k]);
    const Vector v = expansion.compute_powers(w);
    for (std::size_t d = 0; d < datasets.size(); ++d) {
      const DatasetFit fit = likelihood.describe_fit(
          d, compute_prediction(expansion, w, datasets[d], execution), v, v, execution);
      scan.datasets(Index(d), i) = fit.weight * (fit.chi2_after - result.datasets[d].chi2_after);
    }
  }
  return scan;
}

}  // namespace pdfreweight
