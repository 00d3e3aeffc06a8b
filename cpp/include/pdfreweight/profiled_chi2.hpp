// The data's chi2 with the PDFs profiled out, as a term for another fit.
#pragma once

#include "pdfreweight/dataset.hpp"
#include "pdfreweight/prior.hpp"

namespace pdfreweight {

/// The uncertainty of the PDFs that an increase of 1 in chi2 represents.
enum class PenaltyUnit {
  /// One sigma by the members' confidence level (68% if unknown), whatever the tolerance: T is 1, or 1.645
  /// for
  /// a 90% set. A fit that reads its uncertainties at an increase of 1 then includes the published PDF
  /// uncertainty.
  sigma,
  /// An increase of 1 in the original fit's chi2: T^2 is the tolerance, as in profile().
  chi2,
};

/// For any central prediction y, the minimum of paper 1's Eq. (12) over w and all nuisance parameters:
///
///     chi2(y) = (y - data)^T (C + D T^-2 D^T)^-1 (y - data)
///
/// D and C, including multiplicative systematics, are fixed at construction and factorised once. Vectors hold
/// the concatenated points of all data sets. An evaluation allocates no memory and is not thread-safe; copies
/// share the factorisation.
class PDFREWEIGHT_API ProfiledChi2 {
 public:
  /// Uses PenaltyUnit::sigma.
  ProfiledChi2(const Prior& prior, const std::vector<Dataset>& datasets, const Execution& execution = {});
  ProfiledChi2(const Prior& prior, const std::vector<Dataset>& datasets, PenaltyUnit unit,
               const Execution& execution = {});
  ProfiledChi2(const ProfiledChi2&);
  ProfiledChi2& operator=(const ProfiledChi2&) = delete;
  ~ProfiledChi2();

  Index n_points() const;
  void set_data(const VectorView& values);

  double operator()(const VectorView& predictions);

  /// Also writes the derivative with respect to each prediction to `gradient`.
  double operator()(const VectorView& predictions, Eigen::Ref<Vector> gradient);

  /// The PDF coordinates at which the last evaluation found its minimum.
  const Vector& w() const;

  /// The second derivatives with respect to parameters on which the predictions depend linearly, with
  /// `slopes` as parameters x points. The identity gives those with respect to the predictions.
  Matrix hessian(const MatrixView& slopes) const;

 private:
  struct Factors;
  struct Scratch;

  double evaluate_chi2(const VectorView& predictions, bool with_gradient);

  std::shared_ptr<const Factors> factors_;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace pdfreweight
