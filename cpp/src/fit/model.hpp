// Predictions as a function of x = (w, parameters), with each parameter as (value - Parameter::value) / step.
#pragma once

#include "hessian/expansion.hpp"

namespace pdfreweight {

class Model {
 public:
  /// All arguments must outlive the model.
  Model(const Prior& prior, const Expansion& expansion, const std::vector<Dataset>& datasets,
        const ProfileOptions& options);

  const std::vector<Parameter>& parameters() const { return options_.parameters; }
  const Vector& steps() const { return steps_; }
  Index size() const { return expansion_.size() + steps_.size(); }
  Vector compute_parameter_values(const VectorView& x) const;

  /// The coefficients of the old members, for each row of x.
  Matrix compute_coefficients(const MatrixView& x) const;

  /// Returns a row of predictions for each row of `x`. They may be NaN outside a callback's domain.
  Matrix predict(const MatrixView& x, bool use_exact_model, const Execution& execution) const;

  /// The deviation of the predictions along each eigenvector of the old set, fitted or not, for which the
  /// data sets have predictions. The parameters have their values in `x`.
  Matrix compute_member_deviations(const Vector& x, bool use_exact_model, const Execution& execution) const;

 private:
  /// Takes the PDFs from `coefficients`, and the parameters from `x`.
  Matrix predict_combinations(const MatrixView& coefficients, const MatrixView& x, bool use_exact_model,
                              const Execution& execution) const;
  void apply_templates(const MatrixView& x, Matrix& predictions) const;
  void apply_callback(const MatrixView& values, Matrix& predictions) const;
  Matrix call_exact_model(const MatrixView& coefficients, const MatrixView& values) const;

  const Expansion& expansion_;
  const ProfileOptions& options_;
  const MemberLayout& layout_;
  Matrix predictions_;
  Vector steps_;
  std::vector<Matrix> responses_;  ///< for each parameter, the linear and any quadratic coefficients
};

}  // namespace pdfreweight
