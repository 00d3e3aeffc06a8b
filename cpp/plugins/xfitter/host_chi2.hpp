// xFitter's chi2 as plain arrays: its validation, and its conversion to data sets.
#pragma once

#include <map>

#include "options.hpp"
#include "pdfreweight/data_chi2.hpp"

namespace pdfreweight::plugin {

/// In xFitter's numbering.
enum class SystematicForm { nuisance = 1, matrix, offset, external };

struct Systematic {
  std::string name;
  SystematicForm form = SystematicForm::nuisance;
  double prior_scale = 1;  ///< the penalty is prior_scale b^2
  bool quadratic = false;  ///< asymmetric, with AsymErrorsIterations on
};

/// Known before xFitter computes anything.
struct HostSettings {
  std::vector<Systematic> systematics;
  std::vector<std::string> free_parameters;
  bool correlation_files = false, fixed_predictions = false, extra_rescaling = false, control_sample = false;
};

/// At the central member, with every uncertainty scaled according to the steering file.
struct HostChi2 {
  Vector data, predictions, uncorrelated;
  Matrix shifts;  ///< points x systematics: the shift of the data for b = 1
  std::vector<Systematic> systematics;
  std::vector<int> dataset_of_point;
  std::map<int, std::string> dataset_names;
  double total = 0;     ///< xFitter's own result
  double log_term = 0;  ///< the PoissonCorr term of `total`, constant for fixed uncertainties
};

inline void check_systematic(const Systematic& systematic) {
  const std::string label = "the systematic " + systematic.name;
  if (systematic.form != SystematicForm::nuisance) {
    throw_input_error(
        label, " is not a nuisance parameter that xFitter solves for (:C, :O or :E); mark it :N, or set ",
        "CorChi2Type to 'Hessian'");
  }
  if (!(systematic.prior_scale > 0))
    throw_input_error(label, " has no penalty; give it a positive PriorScaleFactor");
  if (systematic.quadratic) {
    throw_input_error(label,
                      " has a quadratic term; set AsymErrorsIterations = 0 to symmetrise it. The PDFs' ",
                      "quadratic terms come from Method");
  }
  if (systematic.name.rfind("PDF_nuisance_param", 0) == 0) {
    throw_input_error(label, " is a PDF error, which would count twice; remove it");
  }
}

inline void check_settings(const HostSettings& settings) {
  for (const Systematic& systematic : settings.systematics) check_systematic(systematic);
  if (!settings.free_parameters.empty()) {
    throw_input_error("the parameter ", settings.free_parameters[0],
                      " is free, but only the PDF's eigenvectors are ", "fitted; give it the step 0");
  }
  if (settings.correlation_files) {
    throw_input_error(
        "the matrices of &InCorr are not supported; convert them to correlated systematics with ",
        "LConvertCovToNui, or use 'pdfreweight xfitter'");
  }
  if (settings.fixed_predictions) {
    throw_input_error(
        "the predictions of &InTheory do not follow the PDF; remove them, or use 'pdfreweight xfitter'");
  }
  if (settings.extra_rescaling) {
    throw_input_error("ExtraSystRescale makes the errors depend on the fit; remove it from Chi2ExtraParam");
  }
  if (settings.control_sample) throw_input_error("ControlFitSplit is not supported; switch it off");
}

/// `predictions` is members x points, in xFitter's order of points.
inline std::vector<Dataset> build_datasets(const HostChi2& host, const Matrix& predictions) {
  std::map<int, std::vector<Index>> points_by_dataset;
  for (Index i = 0; i < host.data.size(); ++i) points_by_dataset[host.dataset_of_point[i]].push_back(i);

  std::vector<Dataset> datasets;
  for (const auto& [number, points] : points_by_dataset) {
    // A copy, since Eigen 3.4 reduces a view (list of rows, one column) of a row-major matrix wrongly.
    const Matrix shifts = host.shifts(points, Eigen::indexing::all);
    Errors errors;
    std::vector<Index> columns;
    std::vector<double> widths;
    for (Index k = 0; k < shifts.cols(); ++k) {
      if (shifts.col(k).isZero(0)) continue;
      columns.push_back(k);
      widths.push_back(1 / std::sqrt(host.systematics[k].prior_scale));
      // xFitter identifies a systematic by its index, and names need not be unique.
      errors.source_names.push_back(std::to_string(k + 1) + " " + host.systematics[k].name);
    }
    errors.uncorrelated = host.uncorrelated(points);
    errors.correlated = Matrix(shifts(Eigen::indexing::all, columns)) *
                        Vector::Map(widths.data(), Index(widths.size())).asDiagonal();
    const auto name = host.dataset_names.find(number);
    datasets.emplace_back(
        std::to_string(number) + (name == host.dataset_names.end() ? "" : " " + name->second),
        host.data(points), Matrix(predictions(Eigen::indexing::all, points)), errors);
  }
  return datasets;
}

/// Throws InputError unless the recomputed chi2 equals host.total. This detects any term that the module does
/// not model.
inline void check_against_host(const HostChi2& host) {
  if (host.data.size() == 0) throw_input_error("there are no data points; check &InFiles and &Cuts");
  const std::vector<Dataset> datasets = build_datasets(host, host.predictions.transpose());
  Matrix predictions(1, host.predictions.size());
  Index start = 0;
  for (const Dataset& dataset : datasets) {
    predictions.middleCols(start, dataset.n_points()) = dataset.predictions().view();
    start += dataset.n_points();
  }
  const double module_chi2 = DataChi2(datasets)(predictions)[0] + host.log_term;
  if (std::abs(module_chi2 - host.total) <= 1e-7 * std::max(1.0, std::abs(host.total))) return;
  throw_input_error(
      "xFitter's chi2 at the central member is ", host.total, ", but the terms that the module models give ",
      module_chi2,
      "; disable the additional terms, and build the module against the running xFitter's sources");
}

}  // namespace pdfreweight::plugin
