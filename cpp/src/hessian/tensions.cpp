#include <algorithm>
#include <cmath>

#include "data/fingerprints.hpp"
#include "hessian/gaussian_approximation.hpp"
#include "hessian/solve.hpp"
#include "hessian/subset_fits.hpp"
#include "members/member_algebra.hpp"
#include "pdfreweight/diagnostics.hpp"

namespace pdfreweight {
namespace {

Tension build_tension(double chi2, Index n_points) {
  return {chi2, n_points, chi2_p_value(chi2, double(n_points))};
}

}  // namespace

Tensions tensions(const Prior& prior, const std::vector<Dataset>& input_datasets,
                  const Execution& execution) {
  check_new_to_set(prior, input_datasets);
  const MemberLayout& layout = prior.layout();
  std::vector<Dataset> datasets;
  bool has_all_members = true;
  for (const Dataset& data : input_datasets) {
    datasets.push_back(data.with_weight(1));
    has_all_members = has_all_members && data.predictions().rows() == layout.n_members();
  }
  // As in the chi2 table, members that the prior holds fixed are no uncertainty.
  const Index n_uncertain = has_all_members ? prior.uncertain_tolerances().size() / 2 : 0;
  const Prior one_sigma_prior(layout,
                              {Vector::Constant(1, std::pow(compute_one_sigma_scale(layout), -2)), {}},
                              prior.n_directions() + n_uncertain);
  datasets = convert_to_hessian_datasets(one_sigma_prior, datasets, execution);
  const Expansion expansion(one_sigma_prior, Approximation::linear);
  const auto fit_factor = [&](const Matrix& factor) {
    const FactorMinimum minimum =
        minimise_factor(expansion, factor, {}, ProfileOptions{}.max_iterations, execution);
    return SubsetFit{{}, minimum.point.value};
  };

  const Likelihood likelihood(datasets, expansion.build_design(), execution);
  Tensions result{build_tension(fit_factor(likelihood.factor()).chi2, likelihood.n_points()), {}, {}};
  const SubsetFits fits = fit_subsets(expansion, datasets, likelihood, {fit_factor, true, false}, execution);
  for (const SubsetFit& fit : fits.alone) result.with_prior.push_back(build_tension(fit.chi2, fit.n_points));
  for (const SubsetFit& fit : fits.without) {
    result.with_others.push_back(
        build_tension(std::max(0.0, result.total.chi2 - fit.chi2), result.total.n_points - fit.n_points));
  }
  return result;
}

// The regularised upper incomplete gamma function Q(k, x), which is a finite sum for an integer number of
// degrees of freedom.
double chi2_p_value(double chi2, double degrees_of_freedom) {
  if (!(chi2 > 0)) return 1;
  const double x = chi2 / 2, k = std::round(degrees_of_freedom) / 2;
  double power = k - std::floor(k), sum = power > 0 ? std::erfc(std::sqrt(x)) : 0;
  // A recurrence, because std::lgamma writes the global `signgam` and so is not thread-safe.
  double log_term = power * std::log(x) - x - std::log(std::tgamma(power + 1));
  for (; power < k; ++power) {
    sum += std::exp(log_term);
    log_term += std::log(x / (power + 1));
  }
  return std::min(1.0, sum);
}

}  // namespace pdfreweight
