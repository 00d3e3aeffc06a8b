// Predictions for each member, the fit and its summary, from xFitter's chi2.
#pragma once

#include <iomanip>

#include "host_chi2.hpp"

namespace pdfreweight::plugin {

/// Returns xFitter's predictions of all points for `member`.
using Predictor = std::function<Vector(Index member)>;

/// Returns members x points, up to the last fitted member. Resets xFitter to the central member.
inline Matrix compute_predictions(const Prior& prior, const HostChi2& host, const Predictor& predict_member) {
  Matrix predictions(1 + prior.n_fitted(), host.predictions.size());
  predictions.row(0) = host.predictions;
  for (Index member = 1; member < predictions.rows(); ++member)
    predictions.row(member) = predict_member(member);
  if (((predict_member(0) - host.predictions).array().abs() > 1e-8 * host.predictions.array().abs()).any()) {
    throw_input_error(
        "the central predictions changed after the other members were computed; use reactions that ",
        "depend on nothing but the current PDF");
  }
  return predictions;
}

inline ProfileResult reweight_host(const Prior& prior, const ProfileOptions& options, const HostChi2& host,
                                   const Predictor& predict_member) {
  check_against_host(host);
  const std::vector<Dataset> datasets =
      build_datasets(host, compute_predictions(prior, host, predict_member));
  std::vector<std::string> constant_labels;
  for (const Dataset& dataset : datasets) {
    const auto rows = dataset.predictions().view();
    if ((rows.rowwise() - rows.row(0)).isZero(0)) constant_labels.push_back(dataset.label());
  }
  if (constant_labels.size() == datasets.size()) {
    throw_input_error(
        "no prediction depends on the set; let DefaultEvolution, or its EvolutionCopy, name the set's ",
        "evolution");
  }
  ProfileResult result = profile(prior, datasets, options);
  for (const std::string& label : constant_labels) {
    result.verdict.doubt(Trust::caution, "the predictions of " + label + " do not depend on the set");
  }
  return result;
}

inline std::string format_summary(const std::string& set, const Prior& prior, const HostChi2& host,
                                  const ProfileResult& result) {
  static constexpr const char* verdicts[] = {"reliable", "caution", "unreliable", "unusable"};
  const Vector& delta_chi2 = prior.tolerances().delta_chi2;
  std::ostringstream out;
  out << "Reweighting of " << set << ", " << name_of(result.approximation) << " method\n"
      << "Tolerance: " << delta_chi2.minCoeff();
  if (!prior.global_tolerance()) out << " to " << delta_chi2.maxCoeff();
  out << " (" << prior.tolerances().origin << ")\nVerdict: " << verdicts[int(result.verdict.trust)] << "\n";
  for (const std::string& reason : result.verdict.reasons) out << "  - " << reason << "\n";
  for (const std::string& note : result.verdict.notes) out << "  note: " << note << "\n";

  out << std::fixed << std::setprecision(6);
  const auto print_row = [&](double left, double right, const auto& label) {
    out << std::setw(14) << left << " " << std::setw(14) << right << "  " << label << "\n";
  };
  out << "\n   chi2 before     chi2 after\n";
  for (const DatasetFit& fit : result.datasets) {
    print_row(fit.chi2_before, fit.chi2_after,
              fit.name + " (" + std::to_string(fit.pulls.size()) + " points)");
  }
  print_row(0, result.penalty, "PDF penalty");
  print_row(host.log_term, host.log_term, "log term");
  print_row(result.chi2_before + host.log_term, result.chi2_after + result.penalty + host.log_term, "total");

  if (prior.layout().type() != ErrorType::replicas) {
    out << "\n         shift          error  eigenvector\n";
    for (Index k = 0; k < result.w.size(); ++k)
      print_row(result.w[k], std::sqrt(result.covariance(k, k)), k + 1);
  }
  const Nuisances& nuisances = result.nuisances;
  if (nuisances.values.size() > 0) out << "\n         shift          error  source\n";
  for (Index k = 0; k < nuisances.values.size(); ++k) {
    print_row(nuisances.values[k], nuisances.errors[k], nuisances.names[k]);
  }
  return out.str();
}

}  // namespace pdfreweight::plugin
