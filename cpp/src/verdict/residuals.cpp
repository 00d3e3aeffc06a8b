#include "verdict/residuals.hpp"

#include <algorithm>
#include <iomanip>
#include <unordered_map>

#include "data/data_verdict.hpp"
#include "pdfreweight/diagnostics.hpp"
#include "support/message.hpp"
#include "verdict/significance.hpp"

namespace pdfreweight {
namespace {

/// The probability that consistent data fail one family of tests, by Bonferroni's bound.
constexpr double outlier_p_value = 1e-3;

bool is_significant(double significance, double test_count) {
  return significance > 3 && test_count * compute_upper_tail(significance) < outlier_p_value;
}

double count_degrees_of_freedom(const DatasetFit& fit) { return double(fit.n_data - fit.n_projected_out); }

struct SharedTerms {
  double count = 0;
  double chi2 = 0;  ///< the part of DatasetFit::chi2_after that is their penalty
};

/// For each data set, the nuisance parameters that it shares with others.
std::vector<SharedTerms> sum_shared_terms(const std::vector<Dataset>& datasets, const Nuisances& nuisances) {
  std::vector<SharedTerms> sums(datasets.size());
  std::unordered_map<std::string_view, std::pair<double, std::vector<std::size_t>>> shared;
  for (std::size_t j = 0; j < nuisances.names.size(); ++j) {
    if (nuisances.shared[j]) shared[nuisances.names[j]].first = nuisances.values[Index(j)];
  }
  for (std::size_t d = 0; d < datasets.size() && !shared.empty(); ++d) {
    for (const std::string& name : datasets[d].errors().source_names) {
      if (const auto found = shared.find(name); found != shared.end()) found->second.second.push_back(d);
    }
  }
  for (const auto& entry : shared) {
    const auto& [value, dataset_indices] = entry.second;
    for (const std::size_t d : dataset_indices)
      ++sums[d].count, sums[d].chi2 += value * value / double(dataset_indices.size());
  }
  return sums;
}

/// Ascending indices. A point is identified by its data set, of which it has the largest pull.
struct Outliers {
  std::vector<Index> datasets, points, nuisances;

  bool is_empty() const { return datasets.empty() && points.empty() && nuisances.empty(); }
};

Outliers find_outliers(const std::vector<Dataset>& datasets, const DataDescription& fit) {
  Outliers outliers;
  const std::vector<SharedTerms> shared = sum_shared_terms(datasets, fit.nuisances);
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    const DatasetFit& part = fit.datasets[d];
    const double degrees_of_freedom = count_degrees_of_freedom(part), chi2 = part.chi2_after - shared[d].chi2;
    if (degrees_of_freedom <= 0) continue;
    if (datasets.size() > 1 &&
        is_significant(compute_chi2_significance(chi2, degrees_of_freedom), double(datasets.size()))) {
      outliers.datasets.push_back(Index(d));
    }
    if (is_significant(part.pulls.cwiseAbs().maxCoeff(), 2 * double(fit.n_data)))
      outliers.points.push_back(Index(d));
  }
  const Vector& values = fit.nuisances.values;
  for (Index j = 0; j < values.size(); ++j) {
    if (is_significant(std::abs(values[j]), 2 * double(values.size()))) outliers.nuisances.push_back(j);
  }
  return outliers;
}

struct Finding {
  double severity;
  std::string text;
};

/// Lists the most severe findings, in descending order, and counts the others.
std::string format_findings(std::vector<Finding> findings) {
  constexpr std::size_t max_count = 8;
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < std::min(findings.size(), max_count); ++i) texts.push_back(findings[i].text);
  if (findings.size() <= max_count) return format_list(texts, max_count);
  return format_message(format_list(texts, max_count), ", and ", findings.size() - max_count, " more");
}

/// Formats the indices that are in both lists.
std::string format_confirmed(const std::vector<Index>& indices, const std::vector<Index>& confirmed_indices,
                             const std::function<Finding(Index)>& describe_index) {
  std::vector<Finding> findings;
  for (const Index index : indices) {
    if (std::binary_search(confirmed_indices.begin(), confirmed_indices.end(), index))
      findings.push_back(describe_index(index));
  }
  return format_findings(std::move(findings));
}

/// An unnamed systematic is identified by its number among all nuisance parameters.
Finding describe_nuisance(const Nuisances& nuisances, Index index) {
  const std::string& name = nuisances.names[std::size_t(index)];
  const double shift = std::abs(nuisances.values[index]);
  return {shift, format_message(std::setprecision(3),
                                name.empty() ? format_message("number ", index + 1) : "'" + name + "'",
                                " by ", shift, " sigma")};
}

/// The smallest number of points that differ, beyond rounding to four digits, from the predictions of one
/// member or from `central`.
double count_fluctuating_points(const Dataset& data, const Vector& central) {
  const auto count_differences = [&](const double* predictions) {
    Index count = 0;
    for (Index i = 0; i < data.n_points(); ++i) {
      count += std::isfinite(data.errors().uncorrelated[i]) &&
               std::abs(data.values()[i] - predictions[i]) > 5e-4 * std::abs(predictions[i]);
    }
    return count;
  };
  Index count = count_differences(central.data());
  for (Index member = 0; member < data.predictions().rows() && count > 0; ++member)
    count = std::min(count, count_differences(data.predictions().row(member)));
  return double(count);
}

}  // namespace

void add_total_chi2_verdict(double chi2, double degrees_of_freedom, Verdict& verdict) {
  if (degrees_of_freedom <= 0) return;
  const double p_value = chi2_p_value(chi2, degrees_of_freedom);
  verdict.chi2_p_value = p_value;
  if (p_value >= 0.01) return;
  verdict.doubt(p_value < 1e-9 && chi2 > 5 * degrees_of_freedom ? Trust::unreliable : Trust::caution,
                format_message(std::setprecision(3), "chi2 per point is ", chi2 / degrees_of_freedom,
                               " even with the PDF uncertainty included: the PDFs alone do not explain "
                               "these data"));
}

void add_outlier_verdict(const std::vector<Dataset>& datasets, const DataDescription& fit,
                         const std::function<DataDescription()>& describe_one_sigma_fit, Verdict& verdict) {
  const Outliers outliers = find_outliers(datasets, fit);
  if (outliers.is_empty()) return;
  const DataDescription one_sigma_fit = describe_one_sigma_fit();
  const Outliers confirmed = find_outliers(datasets, one_sigma_fit);
  const auto report = [&](std::string_view finding, const std::string& list) {
    if (!list.empty()) verdict.doubt(Trust::caution, format_message(finding, list));
  };
  const auto describe_dataset = [&](Index d) {
    const DatasetFit& part = fit.datasets[std::size_t(d)];
    const double ratio = part.chi2_after / count_degrees_of_freedom(part);
    return Finding{ratio, format_message(std::setprecision(3), ratio, " for ",
                                         format_dataset_label(datasets, std::size_t(d)))};
  };
  const auto describe_point = [&](Index d) {
    Index point = 0;
    one_sigma_fit.datasets[std::size_t(d)].pulls.cwiseAbs().maxCoeff(&point);
    const double pull = std::abs(fit.datasets[std::size_t(d)].pulls[point]);
    return Finding{pull,
                   format_message(std::setprecision(3), "point ", point + 1, " of ",
                                  format_dataset_label(datasets, std::size_t(d)), " by ", pull, " sigma")};
  };
  report("chi2 per point is still ",
         format_confirmed(outliers.datasets, confirmed.datasets, describe_dataset));
  report("the fit misses ", format_confirmed(outliers.points, confirmed.points, describe_point));
  report("the fit shifts a systematic further than a fluctuation would: ",
         format_confirmed(outliers.nuisances, confirmed.nuisances,
                          [&](Index j) { return describe_nuisance(fit.nuisances, j); }));
}

void add_low_chi2_verdict(const std::vector<Dataset>& datasets, const DataDescription& fit,
                          double fitted_count, Verdict& verdict) {
  // Published uncertainties are often conservative, so they must also be too large by a factor of 2.
  const auto is_too_low = [&](double chi2, double point_count, double test_count) {
    const double degrees_of_freedom = point_count - fitted_count;
    return degrees_of_freedom >= 1 && 4 * chi2 < degrees_of_freedom &&
           is_significant(-compute_chi2_significance(chi2, degrees_of_freedom), test_count);
  };
  const auto count_fluctuating = [&](std::size_t d) {
    const DatasetFit& part = fit.datasets[d];
    return std::min(count_degrees_of_freedom(part),
                    count_fluctuating_points(datasets[d], part.theory_before));
  };

  const std::vector<SharedTerms> shared = sum_shared_terms(datasets, fit.nuisances);
  const double dataset_count = double(datasets.size());
  std::vector<Finding> findings;
  double total_chi2 = 0;
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    const DatasetFit& part = fit.datasets[d];
    total_chi2 += part.chi2_after;
    if (is_too_low(part.chi2_after, count_degrees_of_freedom(part) - shared[d].count, dataset_count) &&
        is_too_low(part.chi2_after, count_fluctuating(d) - shared[d].count, dataset_count)) {
      const double ratio = part.chi2_after / count_degrees_of_freedom(part);
      findings.push_back(
          {-ratio, format_message(std::setprecision(2), ratio, " for ", format_dataset_label(datasets, d))});
    }
  }
  if (findings.empty() && is_too_low(total_chi2, double(fit.n_data), 1)) {
    double fluctuating_count = 0;
    for (std::size_t d = 0; d < datasets.size(); ++d) fluctuating_count += count_fluctuating(d);
    if (is_too_low(total_chi2, fluctuating_count, 1))
      findings.push_back(
          {0, format_message(std::setprecision(2), total_chi2 / double(fit.n_data), " in total")});
  }
  if (findings.empty()) return;
  verdict.doubt(Trust::caution,
                format_message("chi2 per point is only ", format_findings(findings),
                               ": unless these are pseudodata without fluctuations, their uncertainties are "
                               "too large, as percentages read as absolute values would be, or lack their "
                               "correlations"));
}

}  // namespace pdfreweight
