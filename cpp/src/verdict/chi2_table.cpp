#include "verdict/chi2_table.hpp"

#include "data/unfitted_uncertainty.hpp"
#include "hessian/gaussian_approximation.hpp"
#include "pdfreweight/diagnostics.hpp"

namespace pdfreweight {
namespace {

/// `chi2` selects the member of DatasetFit that corresponds to `w`.
Chi2Parts split_chi2(const ReducedData& data, const DataDescription& fit, double DatasetFit::* chi2,
                     const Vector& w, double w_variance) {
  const Vector v = compute_linear_powers(data.expansion, w);
  Chi2Parts parts{Vector(Index(fit.datasets.size()))};
  for (std::size_t d = 0; d < fit.datasets.size(); ++d) {
    const double nuisance_penalty = data.likelihood.compute_nuisance_penalty(d, v);
    parts.partial[Index(d)] = fit.datasets[d].*chi2 - nuisance_penalty;
    parts.correlated += nuisance_penalty;
  }
  parts.pdf_penalty = w.squaredNorm() / w_variance;
  parts.total = parts.partial.sum() + parts.correlated + parts.pdf_penalty;
  parts.p_value = chi2_p_value(parts.total, double(data.likelihood.n_points()));
  return parts;
}

/// The likelihood has the unfitted members among its systematics, but they are a PDF uncertainty.
void reassign_unfitted_penalty(const Nuisances& nuisances, Chi2Parts& parts) {
  for (std::size_t j = 0; j < nuisances.names.size(); ++j) {
    if (nuisances.names[j].rfind(unfitted_systematic_prefix, 0) != 0) continue;
    const double penalty = std::pow(nuisances.values[Index(j)], 2);
    parts.correlated -= penalty;
    parts.pdf_penalty += penalty;
  }
}

}  // namespace

Chi2Table decompose_chi2(const Prior& prior, const std::vector<Dataset>& input_datasets,
                         const ReducedData& data, const Execution& execution) {
  const double w_variance = compute_w_variance(prior);
  const Vector zero = Vector::Zero(data.expansion.size());
  const Vector w = solve_one_sigma_fit(get_linear_factor(data), w_variance, execution);
  const DataDescription fit = describe_linear_fit(data, w, execution);

  Chi2Table table;
  for (const DatasetFit& part : fit.datasets) table.n_points.push_back(part.n_data - part.n_projected_out);
  table.with_pdf_uncertainty = split_chi2(data, fit, &DatasetFit::chi2_after, w, w_variance);
  if (prior.uncertain_tolerances().size() == 0) {
    table.without_pdf_uncertainty = split_chi2(data, fit, &DatasetFit::chi2_before, zero, w_variance);
    return table;
  }
  reassign_unfitted_penalty(fit.nuisances, table.with_pdf_uncertainty);
  table.without_pdf_uncertainty =
      compute_chi2_table(prior.with_uncertain_tolerances({}), input_datasets, execution)
          .without_pdf_uncertainty;
  return table;
}

Chi2Table compute_chi2_table(const Prior& prior, const std::vector<Dataset>& input_datasets,
                             const Execution& execution) {
  const std::vector<Dataset> datasets = build_test_datasets(
      prior, input_datasets, convert_to_hessian_datasets(prior, input_datasets, execution));
  const Expansion expansion(prior, Approximation::linear);
  const Likelihood likelihood(datasets, expansion.build_design(), execution);
  return decompose_chi2(prior, input_datasets, {expansion, datasets, likelihood}, execution);
}

}  // namespace pdfreweight
