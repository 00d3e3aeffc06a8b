// Parameters that are fitted together with the PDFs, and predictions that are not expanded.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

/// Predictions cover the concatenated points of all data sets. They depend on a parameter through its
/// `templates`, its `members`, or else through a callback.
struct Parameter {
  std::string name;
  double value = 0;  ///< the value at which the data sets' predictions were computed
  double step = 0;   ///< approximately the expected uncertainty; by default derived from `nodes`

  /// The parameter values of the templates or the members.
  Vector nodes = {};

  /// Nodes x points: central predictions. They are interpolated linearly for two nodes, and fitted by a
  /// parabola for more.
  Matrix templates = {};
  bool relative =
      false;  ///< whether the templates' variation multiplies the predictions instead of adding to them

  /// Two parameter variations of the set, such as those of alpha_s. All new members are shifted to the fitted
  /// value, except these two: they are best fits at its uncertainty, or at their old offset if that is
  /// smaller.
  std::vector<Index> members = {};

  /// A Gaussian prior adds ((parameter - mean) / sigma)^2 to chi2.
  double prior_mean = 0;
  std::optional<double> prior_sigma = {};
};

/// Uncertainties are at 68%, propagated through the estimator. With g the derivative of the fitted values
/// with respect to the data, C the data's covariance without weights, and D the deviations of the set's
/// members at 68% (unscaled if their confidence level is unknown),
///
///     covariance = g C g^T + g D D^T g^T + the term of the parameters' priors
///
/// The tolerance enters only through g. D includes unfitted eigenvectors, but no parameter variations.
struct FittedParameters {
  std::vector<std::string> names;
  Vector values, errors;
  Vector other_errors;  ///< from the data and the parameters' priors
  Vector pdf_errors;    ///< from D; errors^2 = pdf_errors^2 + other_errors^2
  Matrix covariance;
  double penalty = 0;  ///< of their priors
};

/// The central member's predictions for given parameters.
using CentralModel = std::function<Vector(const VectorView& parameters)>;

/// Predictions for a batch of PDFs. Each row of `coefficients` combines the old members into one PDF, and the
/// same row of `parameters` holds its parameter values. Templates are applied to the result.
using ExactModel = std::function<Matrix(const MatrixView& coefficients, const MatrixView& parameters)>;

/// The deviation of the exact predictions from the expansion of paper 2's Eq. (22), which has no cross terms.
struct CrossTerms {
  double chi2_of_expansion = 0;  ///< the total chi2 of the expansion at its own minimum
  double true_chi2_there = 0;
  double true_minimum = 0;
  double shift = 0;  ///< between the two minima, in units of the new uncertainties
};

}  // namespace pdfreweight
