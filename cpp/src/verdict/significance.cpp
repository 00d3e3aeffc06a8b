#include "verdict/significance.hpp"

#include <limits>

namespace pdfreweight {

// Barndorff-Nielsen's r*. With the largest coefficient scaled to 1, the cumulant generating function is
// K(t) = -degrees_of_freedom / 2 sum_j log(1 - 2 t c_j), and the saddle point solves K'(t) = x.
double compute_significance(double value, const VectorView& coefficients, double degrees_of_freedom) {
  const double scale = 1 / coefficients.maxCoeff(), x = value * scale;
  if (!(x > 1e-100)) return -std::numeric_limits<double>::infinity();
  const auto c = scale * coefficients.array();

  // 1 / K' is concave and increasing in y = 1 - 2t, so Newton's method converges monotonically from below.
  double y = degrees_of_freedom / x;
  Eigen::ArrayXd terms(c.size());
  for (int iteration = 0; iteration < 100; ++iteration) {
    terms = c / (1 - c + c * y);
    const double sum = terms.sum(), step = (degrees_of_freedom * sum / x - 1) * sum / terms.square().sum();
    if (!(step > 1e-8 * y)) break;
    y += step;
  }

  const double t = (1 - y) / 2, variance = 2 * degrees_of_freedom * terms.square().sum();
  const double standardised_t = t * std::sqrt(variance);
  // At the mean, r* is 0 / 0, and its limit is a sixth of the skewness.
  if (std::abs(standardised_t) < 1e-2)
    return standardised_t + 8 * degrees_of_freedom * terms.cube().sum() / (6 * std::pow(variance, 1.5));
  const double deviance = 2 * t * x + degrees_of_freedom * (1 - c + c * y).log().sum();
  const double root = std::copysign(std::sqrt(deviance), t);
  return root + std::log(standardised_t / root) / root;
}

}  // namespace pdfreweight
