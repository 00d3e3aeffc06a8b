#include "fit/general_objective.hpp"

#include <algorithm>
#include <cmath>

#include "data/stacked.hpp"
#include "hessian/newton.hpp"
#include "members/checks.hpp"
#include "numerics/factors.hpp"
#include "numerics/parallel.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

// In units of the distance to an error member, or of a parameter's step. It is large enough for predictions
// rounded to nine digits, and the third derivatives of realistic predictions are negligible.
constexpr double finite_difference_step = 0.01;
constexpr Index rows_per_batch = 128;

}  // namespace

GeneralObjective::GeneralObjective(const Model& model, const std::vector<PenaltyTerm>& terms,
                                   const std::vector<Dataset>& datasets, const Execution& execution)
    : model_(model),
      terms_(&terms),
      execution_(execution),
      likelihood_(std::make_shared<const Likelihood>(datasets, Design{}, execution)),
      data_(stack_values(datasets)),
      precisions_(model.steps().size()),
      means_(model.steps().size()) {
  for (Index j = 0; j < means_.size(); ++j) {
    const Parameter& parameter = model.parameters()[j];
    precisions_[j] = parameter.prior_sigma ? std::pow(model.steps()[j] / *parameter.prior_sigma, 2) : 0;
    means_[j] = (parameter.prior_mean - parameter.value) / model.steps()[j];
  }
}

double GeneralObjective::compute_parameter_penalty(const VectorView& x) const {
  return precisions_.dot((x.tail(means_.size()) - means_).cwiseAbs2());
}

double GeneralObjective::compute_penalty(const VectorView& x) const {
  double sum = compute_parameter_penalty(x);
  for (std::size_t k = 0; k < terms_->size(); ++k) sum += (*terms_)[k].compute_value(x[Index(k)]);
  return constraint ? sum + compute_constraint_residuals(x.transpose()).squaredNorm() : sum;
}

Vector GeneralObjective::compute_constraint_residuals(const MatrixView& x) const {
  return (multiply_vector(model_.compute_coefficients(x), constraint->members).array() - constraint->target) /
         constraint->sigma;
}

/// The observable is a sum of functions of single variables, so it has no mixed derivatives.
void GeneralObjective::add_constraint_derivatives(const Matrix& sample_points, Point& point) const {
  const Index n = point.x.size();
  const Vector residuals = compute_constraint_residuals(sample_points);
  const Vector forward = residuals(Eigen::seqN(1, n, 2)), backward = residuals(Eigen::seqN(2, n, 2));
  const Vector slopes = (forward - backward) / (2 * finite_difference_step);
  const Matrix outer_product = slopes * slopes.transpose();
  point.gradient += residuals[0] * slopes;
  point.gauss_newton += outer_product;
  point.hessian += outer_product;
  point.hessian.diagonal().array() += residuals[0] * ((forward + backward).array() - 2 * residuals[0]) /
                                      (finite_difference_step * finite_difference_step);
}

Matrix GeneralObjective::predict_finite(const MatrixView& x) const {
  Matrix predictions = model_.predict(x, is_exact, execution_);
  check_finite(predictions, "the model's output", "row");
  return predictions;
}

bool GeneralObjective::is_chi2_below(const Vector& x, double threshold) const {
  const Matrix predictions = model_.predict(x.transpose(), is_exact, execution_);
  return predictions.allFinite() &&
         likelihood_->compute_chi2(predictions, data_, execution_)[0] + compute_penalty(x) < threshold;
}

Vector GeneralObjective::compute_chi2(const MatrixView& x) const {
  Vector result = likelihood_->compute_chi2(predict_finite(x), data_, execution_);
  for (Index i = 0; i < x.rows(); ++i) result[i] += compute_penalty(x.row(i));
  return result;
}

GeneralObjective::Point GeneralObjective::evaluate_point(const Vector& x, bool with_mixed_derivatives) const {
  const Index n = x.size(), n_terms = Index(terms_->size());
  Matrix sample_points = x.transpose().replicate(2 * n + 1, 1);
  for (Index k = 0; k < n; ++k)
    sample_points(2 * k + 1, k) += finite_difference_step,
        sample_points(2 * k + 2, k) -= finite_difference_step;
  const Matrix y = predict_finite(sample_points);

  Point p{x, 0, y.row(0), Matrix(n, y.cols()), {}, {}, {}};
  for (Index k = 0; k < n; ++k)
    p.jacobian.row(k) = (y.row(2 * k + 1) - y.row(2 * k + 2)) / (2 * finite_difference_step);
  const Vector weighted =
      likelihood_->apply_precision((p.predictions - data_).transpose(), execution_).row(0);
  p.value = likelihood_->compute_chi2(y.topRows(1), data_, execution_)[0] + compute_penalty(x);
  p.gradient = multiply_vector(p.jacobian, weighted);
  p.gauss_newton = multiply_matrices(likelihood_->apply_precision(p.jacobian, execution_),
                                     transpose_matrix(p.jacobian), execution_);
  p.hessian = p.gauss_newton;

  const Vector changes = multiply_vector(Matrix(y.bottomRows(2 * n).rowwise() - y.row(0)), weighted);
  for (Index k = 0; k < n; ++k) {
    const Index j = k - n_terms;
    p.gradient[k] += j < 0 ? (*terms_)[k].compute_half_slope(x[k]) : precisions_[j] * (x[k] - means_[j]);
    p.gauss_newton(k, k) += j < 0 ? (*terms_)[k].compute_half_curvature(0) : precisions_[j];
    p.hessian(k, k) +=
        (j < 0 ? (*terms_)[k].compute_half_curvature(x[k]) : precisions_[j]) +
        (changes[2 * k] + changes[2 * k + 1]) / (finite_difference_step * finite_difference_step);
  }
  if (with_mixed_derivatives) add_mixed_derivatives(weighted, changes(Eigen::seqN(0, n, 2)), p);
  if (constraint) add_constraint_derivatives(sample_points, p);
  for (const Index k : fixed_indices) {
    p.gradient[k] = 0;
    p.jacobian.row(k).setZero();
    for (Matrix* matrix : {&p.hessian, &p.gauss_newton}) {
      matrix->row(k).setZero();
      matrix->col(k).setZero();
      (*matrix)(k, k) = 1;
    }
  }
  return p;
}

/// `forward_changes` is the change of weighted . y for a forward step in each single variable.
void GeneralObjective::add_mixed_derivatives(const Vector& weighted, const Vector& forward_changes,
                                             Point& point) const {
  std::vector<std::pair<Index, Index>> pairs;
  // The expansion has no terms that mix two eigenvectors.
  for (Index k = is_exact ? 0 : Index(terms_->size()); k < point.x.size(); ++k) {
    for (Index l = 0; l < k; ++l) pairs.emplace_back(k, l);
  }
  for (Index first = 0, n_pairs = Index(pairs.size()); first < n_pairs; first += rows_per_batch) {
    report_progress(execution_, "finding the cross terms", first, n_pairs);
    Matrix sample_points = point.x.transpose().replicate(std::min(rows_per_batch, n_pairs - first), 1);
    for (Index i = 0; i < sample_points.rows(); ++i)
      sample_points(i, pairs[first + i].first) += finite_difference_step,
          sample_points(i, pairs[first + i].second) += finite_difference_step;
    const Vector pair_changes = multiply_vector(
        Matrix(predict_finite(sample_points).rowwise() - point.predictions.transpose()), weighted);
    for (Index i = 0; i < sample_points.rows(); ++i) {
      const auto [k, l] = pairs[first + i];
      point.hessian(l, k) = point.hessian(k, l) +=
          (pair_changes[i] - forward_changes[k] - forward_changes[l]) /
          (finite_difference_step * finite_difference_step);
    }
  }
}

GeneralObjective::Point GeneralObjective::find_local_minimum(const Vector& start, int max_iterations,
                                                             int& iterations) const {
  Vector x = start;
  // The mixed derivatives are expensive, so they are computed only near the minimum or from iteration 10 on.
  bool is_near_minimum = false;
  for (int iteration = 0; iteration < max_iterations; ++iteration, ++iterations) {
    report_progress(execution_, "minimising", iteration, max_iterations);
    const bool has_mixed_derivatives = is_near_minimum || iteration >= 10;
    Point point = evaluate_point(x, has_mixed_derivatives);
    const std::optional<Vector> newton =
        compute_newton_step(compute_cholesky_factor(point.hessian), point.gradient);
    Matrix root = point.gauss_newton;
    if (const auto singular_index = factorise_cholesky(root, 1e-10);
        singular_index && *singular_index >= Index(terms_->size())) {
      throw_input_error("the data do not determine the parameter '",
                        model_.parameters()[*singular_index - Index(terms_->size())].name,
                        "'; give it a prior, or leave it out");
    }
    Vector step = newton ? *newton
                         : compute_newton_step(compute_cholesky_factor(point.gauss_newton), point.gradient)
                               .value_or(-point.gradient);

    // The predicted decrease of chi2 is the squared distance to the minimum, in units of one sigma.
    const double newton_decrement = -point.gradient.dot(step);
    bool has_decreased = false;
    for (int halving = 0; halving < 12 && newton_decrement > 1e-10 && !has_decreased; ++halving) {
      has_decreased = is_chi2_below(x + step, point.value);
      if (!has_decreased) step /= 2;
    }
    if (has_decreased) x += step;
    if (!has_decreased && !needs_hessian && newton_decrement < 1e-8) return point;
    if (!has_decreased && has_mixed_derivatives) {
      if (newton && newton_decrement < 1e-4) return point;  // within the noise of the predictions
      break;
    }
    is_near_minimum = !has_decreased || (needs_hessian && newton_decrement < 1e-8);
  }
  throw ConvergenceError(
      "no minimum was found; check that the model is smooth, and that each parameter's step is near its "
      "error");
}

Vector GeneralObjective::search_line(const Point& origin, const Matrix& steps,
                                     const Vector& chi2_increases) const {
  // The square root of the chi2 increase is nearly linear in the distance, so the secant method converges
  // quickly.
  Vector t = Vector::Ones(chi2_increases.size()), last_t = Vector::Zero(t.size()),
         last_scaled_increase = last_t;
  for (int iteration = 0; iteration < 60; ++iteration) {
    const Matrix points = (t.asDiagonal() * steps).rowwise() + origin.x.transpose();
    const Vector scaled_increase =
        ((compute_chi2(points).array() - origin.value).max(0.0) / chi2_increases.array()).sqrt();
    if ((scaled_increase.array() - 1).abs().maxCoeff() < 1e-6) return t;
    for (Index i = 0; i < t.size(); ++i) {
      if (std::abs(scaled_increase[i] - 1) < 1e-6) continue;
      const double slope = (scaled_increase[i] - last_scaled_increase[i]) / (t[i] - last_t[i]);
      last_t[i] = t[i], last_scaled_increase[i] = scaled_increase[i];
      t[i] =
          std::clamp(t[i] + (1 - scaled_increase[i]) / (slope > 0 ? slope : 1 / t[i]), t[i] / 2, 1.5 * t[i]);
    }
  }
  throw ConvergenceError(
      "chi2 does not increase monotonically to the tolerance along every eigenvector; use `approx=linear`");
}

}  // namespace pdfreweight
