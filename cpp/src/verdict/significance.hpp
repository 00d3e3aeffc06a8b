// Tail probabilities of chi2 distributions, by the saddle-point approximation.
#pragma once

#include <cmath>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

/// The Gaussian quantile of `value` in the distribution of sum_j coefficients[j] X_j, with independent
/// X_j ~ chi2(degrees_of_freedom). No coefficient may be negative, and one must be positive.
double compute_significance(double value, const VectorView& coefficients, double degrees_of_freedom = 1);

inline double compute_chi2_significance(double chi2, double degrees_of_freedom) {
  return compute_significance(chi2, Eigen::Matrix<double, 1, 1>(1.0), degrees_of_freedom);
}

/// The probability that a standard Gaussian exceeds `significance`.
inline double compute_upper_tail(double significance) { return std::erfc(significance / std::sqrt(2.0)) / 2; }

}  // namespace pdfreweight
