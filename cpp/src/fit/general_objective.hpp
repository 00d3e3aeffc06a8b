// The total chi2 for black-box predictions, with finite-difference derivatives.
#pragma once

#include "fit/model.hpp"

namespace pdfreweight {

class GeneralObjective {
 public:
  /// Gradient and Hessian are those of chi2 / 2.
  struct Point {
    Vector x;
    double value = 0;
    Vector predictions;
    Matrix jacobian;  ///< variables x points
    Vector gradient;
    Matrix hessian, gauss_newton;  ///< gauss_newton omits the second derivatives of the predictions
  };

  /// A pseudo-measurement of an observable, which has a value for each of the old `members`.
  struct Constraint {
    Vector members;
    double target, sigma;
  };

  /// All arguments must outlive the objective.
  GeneralObjective(const Model& model, const std::vector<PenaltyTerm>& terms,
                   const std::vector<Dataset>& datasets, const Execution& execution);

  /// A copy of `other` with other penalty terms. It shares the likelihood.
  GeneralObjective(const GeneralObjective& other, const std::vector<PenaltyTerm>& terms)
      : GeneralObjective(other) {
    terms_ = &terms;
  }

  bool is_exact = false;
  bool needs_hessian = true;  ///< if false, the Hessian of a minimum may lack the mixed derivatives

  /// Variables that keep their initial value. A Point has a unit Hessian and no other derivative for them.
  std::vector<Index> fixed_indices;
  std::optional<Constraint> constraint;

  const Likelihood& likelihood() const { return *likelihood_; }
  const Vector& precisions() const { return precisions_; }

  /// Returns the total chi2 for each row of `x`.
  Vector compute_chi2(const MatrixView& x) const;
  double compute_parameter_penalty(const VectorView& x) const;

  /// All of chi2 but the term of the data.
  double compute_penalty(const VectorView& x) const;

  /// The mixed second derivatives of the predictions need an evaluation for each pair of variables.
  Point evaluate_point(const Vector& x, bool with_mixed_derivatives) const;

  /// Throws ConvergenceError if no minimum is found.
  Point find_local_minimum(const Vector& start, int max_iterations, int& iterations) const;

  /// For each row of `steps`, returns the multiple at which chi2 has increased by that entry of
  /// `chi2_increases`.
  Vector search_line(const Point& origin, const Matrix& steps, const Vector& chi2_increases) const;

 private:
  /// Returns false also if the predictions at `x` are not finite, as outside the model's domain.
  bool is_chi2_below(const Vector& x, double threshold) const;

  /// Throws InputError if a prediction is not finite.
  Matrix predict_finite(const MatrixView& x) const;

  /// Returns (observable - target) / sigma for each row of `x`.
  Vector compute_constraint_residuals(const MatrixView& x) const;
  void add_constraint_derivatives(const Matrix& sample_points, Point& point) const;
  void add_mixed_derivatives(const Vector& weighted, const Vector& forward_changes, Point& point) const;

  const Model& model_;
  const std::vector<PenaltyTerm>* terms_;
  const Execution& execution_;
  std::shared_ptr<const Likelihood> likelihood_;
  Vector data_;
  Vector precisions_, means_;  ///< of the parameters' priors, in steps
};

}  // namespace pdfreweight
