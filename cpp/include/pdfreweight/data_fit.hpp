// Goodness of fit of the data before and after reweighting.
#pragma once

#include <string>
#include <vector>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

struct DatasetFit {
  std::string name;
  double weight = 1;

  /// Without `weight`. The penalty s^2 of a shared nuisance parameter is divided equally among its data sets.
  double chi2_before = 0, chi2_after = 0;

  Vector theory_before, theory_after;

  /// data + beta s, at the fitted nuisance parameters s.
  Vector shifted_data;

  /// Each point's uncertainty without the correlated systematics.
  Vector remaining_errors;

  /// (theory_after - shifted_data) / remaining_errors: the terms of paper 1, Eq. (54).
  Vector pulls;

  /// The number of covariance modes that Errors::project removed.
  Index n_projected_out = 0;

  /// The number of points with a finite uncertainty. The vectors have an entry for every point.
  Index n_data = 0;
};

/// The nuisance parameters, in units of their prior sigma: s = beta^T C^-1 (prediction - data).
struct Nuisances {
  std::vector<std::string> names;  ///< empty for an unnamed systematic
  std::vector<bool> shared;
  Vector values;
  Vector errors;  ///< for a chi2 increase of 1, with the PDFs profiled
};

struct DataDescription {
  /// The chi2 of the new data without the penalty, as a weighted sum over the data sets.
  double chi2_before = 0, chi2_after = 0;
  Index n_data = 0;  ///< the sum of DatasetFit::n_data

  std::vector<DatasetFit> datasets;
  Nuisances nuisances;
};

}  // namespace pdfreweight
