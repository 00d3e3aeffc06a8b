#include "verdict/approximation_gap.hpp"

#include <algorithm>

#include "data/stacked.hpp"

namespace pdfreweight {
namespace {

/// The gradient of chi2 / 2 that the terms E w^2 add at the linear minimum, to first order in E:
/// D^T C^-1 (E w^2) + 2 w E^T C^-1 (prediction - data), with D = (p - m) / 2 and E = (p + m) / 2.
Vector compute_quadratic_gradient(const ReducedData& data, const ProfileResult& result) {
  const Index n = result.w.size();
  Vector coefficients(2 * n + 1);
  for (Index k = 0; k < n; ++k)
    coefficients[2 * k + 1] = coefficients[2 * k + 2] = std::pow(result.w[k], 2) / 2;
  coefficients[0] = -result.w.squaredNorm();

  // The columns are E w^2 and prediction - data.
  Likelihood::Workspace workspace = data.likelihood.allocate_workspace(2);
  auto fit = result.datasets.begin();
  for_each_stacked(data.datasets, [&](const Dataset& dataset, Index first) {
    Vector terms = Vector::Zero(dataset.n_points());
    add_transposed_product(terms.data(), 1, dataset.predictions().view().topRows(2 * n + 1),
                           coefficients.data());
    workspace.residuals.middleRows(first, dataset.n_points()) << terms,
        (fit++)->theory_after - dataset.values();
  });
  data.likelihood.solve_residuals(workspace, true);
  Matrix products = Matrix::Zero(2 * n + 1, 2);  // with the predictions of each member
  for_each_stacked(data.datasets, [&](const Dataset& dataset, Index first) {
    multiply_add(products, 1, dataset.predictions().view().topRows(2 * n + 1),
                 workspace.weighted.middleRows(first, dataset.n_points()));
  });

  Vector gradient(n);
  for (Index k = 0; k < n; ++k) {
    gradient[k] = (products(2 * k + 1, 0) - products(2 * k + 2, 0)) / 2 +
                  result.w[k] * (products(2 * k + 1, 1) + products(2 * k + 2, 1) - 2 * products(0, 1));
  }
  return gradient;
}

}  // namespace

// With S the square roots of the new tolerances, the covariance of the result is S H^-1 S.
double compute_approximation_gap(const ReducedData& data, const ProfileResult& result,
                                 std::optional<double> new_delta_chi2, const Execution& execution) {
  Vector scales(result.w.size()), step;
  for (Index k = 0; k < scales.size(); ++k) scales[k] = data.expansion.eigenvectors()[k].scale;
  if (data.expansion.is_linear()) {
    const Vector new_scales =
        new_delta_chi2 ? Vector(Vector::Constant(scales.size(), std::sqrt(*new_delta_chi2))) : scales;
    const Vector gradient = compute_quadratic_gradient(data, result).cwiseQuotient(new_scales);
    step = multiply_vector(result.covariance, gradient).cwiseQuotient(new_scales);
  } else {
    step = result.w - solve_linear_fit(get_linear_factor(data), scales.cwiseAbs2(), execution);
  }
  step.array() /= scales.array();
  return std::sqrt(std::max(0.0, step.dot(multiply_vector(result.hessian, step))));
}

}  // namespace pdfreweight
