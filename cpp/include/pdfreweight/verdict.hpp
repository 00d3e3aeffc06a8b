// The reliability of a result.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "pdfreweight/chi2_table.hpp"

namespace pdfreweight {

enum class Trust { reliable, caution, unreliable, unusable };

struct Verdict {
  Trust trust = Trust::reliable;
  std::vector<std::string> reasons;  ///< why `trust` is not Trust::reliable
  std::vector<std::string> notes;    ///< informational messages that do not affect `trust`

  // Each figure is absent where it does not apply. Data are consistent if they fluctuate around a PDF that is
  // drawn from the members at one sigma.

  /// The probability for consistent data of so large a chi2, with the PDF covariance added to the data's.
  std::optional<double> chi2_p_value = {};
  /// The probability for consistent data of so large a penalty in the linear fit.
  std::optional<double> penalty_p_value = {};
  /// In units of the new uncertainties: the distance between the linear and the quadratic minimum, or for
  /// replicas between the Gaussian result and the mean with exact weights.
  std::optional<double> approximation_gap = {};
  /// For profiled replicas: the rms pull of the result, with each replica in turn left out as the truth.
  std::optional<double> coverage_pull = {};
  /// In units of the new uncertainties: an estimate of the second-order terms that the members do not show.
  std::optional<double> curvature_error = {};

  /// The parts of the chi2 that `chi2_p_value` tests. Absent if that is not the chi2 against the original
  /// members, as with fitted parameters; compute_chi2_table() then gives the latter.
  std::optional<Chi2Table> chi2_table = {};

  void doubt(Trust level, std::string reason) {
    trust = std::max(trust, level);
    reasons.push_back(std::move(reason));
  }
};

}  // namespace pdfreweight
