// A quadratic chi2 has every member at |dz| = sqrt(tolerance). Two deviations from that indicate terms
// between the eigenvectors, which no approximation includes:
//
// - Unequal steps in a pair are a third derivative, so the eigenvectors change when the minimum moves.
// - If the residuals are z e + z^2 Q with Q orthogonal to the unit vector e, a member lies at the fraction
//   s of the quadratic step, and their second-order term at w is sqrt(1 - s^2) w^2 uncertainties.
#include "verdict/curvature_error.hpp"

#include <algorithm>
#include <cmath>

namespace pdfreweight {
namespace {

// Calibrated on refits of the HERA data, by examples/refit/hera_verdict.py with seeds below 1000.
constexpr double asymmetry_coefficient = 1.6, valley_coefficient = 0.5;

/// |dz| / sqrt(tolerance) of each member over its median, so that the unit of dz cancels.
Vector compute_relative_steps(const Tolerances& tolerances) {
  const Vector steps = tolerances.steps.cwiseAbs().cwiseQuotient(tolerances.delta_chi2.cwiseSqrt());
  Vector sorted = steps;
  std::sort(sorted.begin(), sorted.end());
  return 2 * steps / (sorted[sorted.size() / 2 - 1] + sorted[sorted.size() / 2]);
}

}  // namespace

std::optional<double> estimate_curvature_error(const Prior& prior, const Vector& w) {
  if (prior.tolerances().steps.size() == 0) return std::nullopt;
  const Vector steps = compute_relative_steps(prior.tolerances());
  if ((steps.array() - 1).abs().maxCoeff() < 1e-4) return std::nullopt;

  double squared_asymmetry = 0, valley_term = 0;
  for (Index k = 0; k < w.size(); ++k) {
    const double plus = steps[2 * k], minus = steps[2 * k + 1];
    squared_asymmetry += std::pow(std::log(plus / minus), 2);
    valley_term += std::sqrt(std::abs(1 - std::pow((plus + minus) / 2, 2))) * w[k] * w[k];
  }
  return std::hypot(asymmetry_coefficient * std::sqrt(squared_asymmetry) * std::min(w.norm(), 1.0),
                    valley_coefficient * valley_term);
}

}  // namespace pdfreweight
