#include "verdict/linear_fit.hpp"

#include <algorithm>

#include "data/describe.hpp"
#include "hessian/replica_update.hpp"
#include "hessian/solve.hpp"
#include "numerics/factors.hpp"
#include "numerics/symmetric_eigen.hpp"
#include "pdfreweight/convention.hpp"
#include "pdfreweight/joint.hpp"
#include "verdict/significance.hpp"

namespace pdfreweight {

double compute_w_variance(const Prior& prior) { return 1 / compute_xfitter_tolerance(prior.layout()); }

std::vector<Dataset> build_test_datasets(const Prior& prior, std::vector<Dataset> datasets,
                                         const std::vector<Dataset>& hessian_datasets) {
  const Vector tolerances =
      Vector::Constant(prior.uncertain_tolerances().size(), 1 / compute_w_variance(prior));
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    datasets[d] = datasets[d].with_weight(1).with_predictions(hessian_datasets[d].predictions());
    if (tolerances.size() > 0) datasets[d] = with_uncertainty(datasets[d], prior, tolerances);
  }
  return datasets;
}

Matrix get_linear_factor(const ReducedData& data) {
  const Matrix& factor = data.likelihood.factor();
  Matrix columns = factor.leftCols(data.expansion.size() + 1);
  columns.col(columns.cols() - 1) = factor.col(factor.cols() - 1);
  return columns;
}

Vector solve_linear_fit(const Matrix& factor, const Vector& curvatures, const Execution& execution) {
  const Index n = curvatures.size();
  Matrix triangle = compute_gram(factor, execution);
  if ((triangle.diagonal().head(n).array() < 1e8 * curvatures.array()).all()) {
    triangle.diagonal().head(n) += curvatures;
    factorise_cholesky(triangle.topLeftCorner(n, n), 0, execution);
    solve_transposed(triangle.topLeftCorner(n, n), triangle.topRightCorner(n, 1), execution);
  } else {  // beside very precise data, the Gram matrix would lose the curvatures to rounding
    Matrix rows = Matrix::Zero(factor.rows() + n, n + 1);
    rows.topRows(factor.rows()) = factor;
    for (Index k = 0; k < n; ++k) rows(factor.rows() + k, k) = std::sqrt(curvatures[k]);
    triangle = compute_triangular_factor(std::move(rows), execution);
  }
  Matrix w = -triangle.topRightCorner(n, 1);
  solve_triangular(triangle.topLeftCorner(n, n), w, execution);
  return w.col(0);
}

// With fewer rows than replicas or eigenvectors, it is cheaper to solve w = -D^T (D D^T + 1 / w_variance)^-1
// r. Cholesky's method is used unless rounding would lose the second term.
Vector solve_one_sigma_fit(const Matrix& factor, double w_variance, const Execution& execution) {
  const Index n = factor.cols() - 1;
  if (factor.rows() == 0) return Vector::Zero(n);
  if (factor.rows() >= n) return solve_linear_fit(factor, Vector::Constant(n, 1 / w_variance), execution);
  if (w_variance * factor.leftCols(n).rowwise().squaredNorm().maxCoeff() > 1e8)
    return fit_replicas(factor, 1 / w_variance, execution).w;
  const Matrix transposed_slopes = transpose_matrix(factor.leftCols(n));
  Matrix triangle = compute_gram(transposed_slopes, execution), weighted_residuals = -factor.col(n);
  triangle.diagonal().array() += 1 / w_variance;
  factorise_cholesky(triangle, 0, execution);
  solve_transposed(triangle, weighted_residuals, execution);
  solve_triangular(triangle, weighted_residuals, execution);
  return multiply_vector(transposed_slopes, Vector(weighted_residuals.col(0)));
}

Vector compute_linear_powers(const Expansion& expansion, const Vector& w) {
  Vector v = expansion.compute_powers(Vector::Zero(w.size()));
  v.head(w.size()) = w;
  return v;
}

DataDescription describe_linear_fit(const ReducedData& data, const Vector& w, const Execution& execution) {
  const Vector v = compute_linear_powers(data.expansion, w);
  const Vector v_before = compute_linear_powers(data.expansion, Vector::Zero(w.size()));
  DataDescription fit;
  for (std::size_t d = 0; d < data.datasets.size(); ++d) {
    const Dataset& dataset = data.datasets[d];
    // The terms E w^2 cancel in the difference.
    const Vector slope_terms = compute_prediction(data.expansion, w / 2, dataset, execution) -
                               compute_prediction(data.expansion, -w / 2, dataset, execution);
    fit.datasets.push_back(data.likelihood.describe_fit(
        d, dataset.predictions().view().row(0).transpose() + slope_terms, v_before, v, execution));
  }
  add_totals(fit);
  fit.nuisances = data.likelihood.build_nuisances();
  fit.nuisances.values = multiply_vector(data.likelihood.nuisance_response(), v);
  return fit;
}

double DataSpectrum::compute_minimum(double curvature) const {
  return std::max(0.0, chi2_before - (b.array().square() / (m.array() + curvature)).sum());
}

double DataSpectrum::count_constrained_directions(double curvature) const {
  return (m.array() / (m.array() + curvature)).sum();
}

double DataSpectrum::compute_penalty_p_value(double tolerance, double w_variance) const {
  const Eigen::ArrayXd gains = tolerance / (m.array() + tolerance).square();
  const Vector coefficients = gains * m.array() * (1 + w_variance * m.array());
  if (!(coefficients.sum() > 1e-10)) return 1;  // the data constrain nothing, and m is rounding noise
  return compute_upper_tail(compute_significance((gains * b.array().square()).sum(), coefficients));
}

DataSpectrum decompose_linear_factor(const Matrix& factor, const Execution& execution) {
  if (factor.rows() == 0) return {};
  const Index n = factor.cols() - 1;
  const auto slopes = factor.leftCols(n);
  const Vector residual = factor.col(n);
  // D D^T has the non-zero eigenvalues of D^T D, and is smaller if there are few points.
  const bool is_wide = factor.rows() < n;
  const Spectrum spectrum = compute_spectrum(
      is_wide ? compute_gram(transpose_matrix(slopes), execution) : compute_gram(slopes, execution),
      execution);
  DataSpectrum result{spectrum.values.cwiseMax(0), {}, residual.squaredNorm()};
  if (is_wide) {
    result.b = -multiply_vector(spectrum.vectors, residual).cwiseProduct(result.m.cwiseSqrt());
  } else {
    Vector gradient = Vector::Zero(n);
    add_transposed_product(gradient.data(), -1, slopes, residual.data());
    result.b = multiply_vector(spectrum.vectors, gradient);
  }
  return result;
}

// Each row of the rotation is an eigenvector of the covariance with the eigenvalue T / (m + T), which one
// component of the eigenvalue equation gives.
std::optional<DataSpectrum> reuse_result_spectrum(const ProfileResult& result, double tolerance) {
  DataSpectrum spectrum{Vector(result.w.size()), multiply_vector(result.rotation, result.w),
                        result.chi2_before};
  for (Index k = 0; k < result.w.size(); ++k) {
    const auto eigenvector = result.rotation.row(k);
    Index component = k;
    if (eigenvector[k] < 0.1) eigenvector.cwiseAbs().maxCoeff(&component);
    const double variance = result.covariance.row(component).dot(eigenvector) / eigenvector[component];
    if (!(variance > 1e-5)) return std::nullopt;
    spectrum.m[k] = std::max(0.0, tolerance / variance - tolerance);
    spectrum.b[k] *= spectrum.m[k] + tolerance;
  }
  return spectrum;
}

DataSpectrum decompose_result_hessian(const ProfileResult& result, const std::vector<PenaltyTerm>& terms,
                                      const Execution& execution) {
  Matrix data_hessian = result.hessian;
  Vector penalty_slopes(result.w.size());
  for (Index k = 0; k < result.w.size(); ++k) {
    data_hessian(k, k) -= terms[k].compute_half_curvature(result.w[k]);
    penalty_slopes[k] = terms[k].compute_half_slope(result.w[k]);
  }
  const Spectrum spectrum = compute_spectrum(data_hessian, execution);
  const Vector m = spectrum.values.cwiseMax(0);
  return {m, m.cwiseProduct(multiply_vector(spectrum.vectors, result.w)) +
                 multiply_vector(spectrum.vectors, penalty_slopes)};
}

}  // namespace pdfreweight
