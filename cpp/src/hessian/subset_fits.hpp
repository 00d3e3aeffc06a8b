// The minima with each data set alone, and without it.
#pragma once

#include "hessian/expansion.hpp"

namespace pdfreweight {

struct SubsetFit {
  Vector w;
  double chi2 = 0;  ///< with the penalty
  double constrained_directions = 0;
  Index n_points = 0;
};

struct SubsetFits {
  std::vector<SubsetFit> alone, without;
};

struct SubsetMethod {
  /// Minimises chi2 for the factor F of any subset. It sets the fields that the caller reads, except
  /// `n_points`.
  std::function<SubsetFit(const Matrix& factor)> fit_factor;

  /// Whether `fit_factor` is the linear fit with the prior's tolerances, which has a closed form.
  bool is_linear = false;

  /// Without it, the closed form computes only `chi2`.
  bool needs_minimum = true;
};

/// `likelihood` is that of `datasets` and the design of `expansion`.
///
/// In units where the penalty is |w|^2, let a data set add |A w + b|^2 to chi2. With G = 1 + A A^T, its own
/// minimum is b^T G^-1 b, at w = -A^T G^-1 b. Let H be the Hessian of all data, g = A w + b at their minimum,
/// and P = 1 - A H^-1 A^T. Leaving the data set out then lowers chi2 by g^T P^-1 g, adds H^-1 A^T P^-1 g to
/// w, and adds H^-1 A^T P^-1 A H^-1 to the covariance. G and P have no more rows than the data set has
/// points.
///
/// A subset for which these forms lose too many digits is reduced and fitted by `method.fit_factor`.
SubsetFits fit_subsets(const Expansion& expansion, const std::vector<Dataset>& datasets,
                       const Likelihood& likelihood, const SubsetMethod& method, const Execution& execution);

}  // namespace pdfreweight
