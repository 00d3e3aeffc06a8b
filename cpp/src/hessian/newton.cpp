#include "hessian/newton.hpp"

#include <algorithm>

#include "numerics/factors.hpp"
#include "numerics/parallel.hpp"
#include "numerics/symmetric_eigen.hpp"

namespace pdfreweight {
namespace {

/// Returns a descent step where the Hessian is not positive definite, which only its diagonal term can cause.
Vector compute_safeguarded_step(const Objective::Point& point, const Vector& prior_curvature) {
  Matrix hessian = point.hessian;
  hessian.diagonal() += point.diagonal.cwiseAbs().cwiseMax(0.1 * prior_curvature) - point.diagonal;
  const std::optional<Vector> step =
      compute_newton_step(compute_cholesky_factor(std::move(hessian)), point.gradient);
  if (step && -point.gradient.dot(*step) > 1e-4 * prior_curvature.minCoeff()) return *step;

  // Near a saddle point the gradient vanishes, so step along the most negative curvature.
  Vector negative_curvature_step = compute_spectrum(point.hessian).vectors.row(0);
  Index max_index;
  negative_curvature_step.cwiseAbs().maxCoeff(&max_index);
  const double slope = point.gradient.dot(negative_curvature_step);
  return (slope == 0 ? negative_curvature_step[max_index] > 0 : slope < 0) ? negative_curvature_step
                                                                           : Vector(-negative_curvature_step);
}

}  // namespace

std::optional<Vector> compute_newton_step(const Matrix& root, const Vector& gradient) {
  if (root.size() == 0) return std::nullopt;
  Vector step = -gradient;
  Eigen::Map<Matrix> column(step.data(), step.size(), 1);
  solve_transposed(root, column);
  solve_triangular(root, column);
  return step;
}

Minimum minimise_objective(const Objective& objective, int max_iterations, const Execution& execution) {
  const Expansion& expansion = objective.expansion();
  Vector prior_curvature(expansion.size());
  for (Index k = 0; k < expansion.size(); ++k)
    prior_curvature[k] = objective.terms()[k].compute_half_curvature(0);

  Minimum minimum{objective.evaluate_point(Vector::Zero(expansion.size())), 0, false};
  Objective::Point& point = minimum.point;
  for (bool was_near_minimum = false;; ++minimum.iterations) {
    if (minimum.iterations % 16 == 15)
      report_progress(execution, "minimising", minimum.iterations, max_iterations);
    const std::optional<Vector> newton = compute_newton_step(point.root, point.gradient);
    const double newton_decrement = newton ? -point.gradient.dot(*newton) : 0;
    const bool is_near_minimum =
        newton && newton_decrement <= 1e-15 * (prior_curvature.minCoeff() + point.value);
    // Near the minimum one more full step squares the remaining error, unless that is already at rounding
    // level.
    minimum.converged =
        is_near_minimum && (was_near_minimum || newton_decrement <= 1e-26 * prior_curvature.minCoeff());
    if (minimum.converged || minimum.iterations >= max_iterations) return minimum;
    was_near_minimum = is_near_minimum;

    const Vector step = newton ? *newton : compute_safeguarded_step(point, prior_curvature);
    const std::optional<double> t =
        is_near_minimum || expansion.is_linear()
            ? 1.0
            : objective.find_first_minimum(point, objective.build_ray(point, step));
    if (!t) return minimum;
    objective.move_point(point, point.w + *t * step);
  }
}

}  // namespace pdfreweight
