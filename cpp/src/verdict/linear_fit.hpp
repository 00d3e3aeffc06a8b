// The linear fit whose distribution for consistent data is known exactly.
#pragma once

#include "hessian/expansion.hpp"

namespace pdfreweight {

/// Data sets, and their reduction for the design of `expansion`.
struct ReducedData {
  const Expansion& expansion;
  const std::vector<Dataset>& datasets;
  const Likelihood& likelihood;
};

/// The variance of each coordinate w for a PDF that is drawn from the members at one sigma.
double compute_w_variance(const Prior& prior);

/// The data sets with unit weights, the predictions of `hessian_datasets`, and the uncertainty of unfitted
/// members at one sigma instead of at their tolerance.
std::vector<Dataset> build_test_datasets(const Prior& prior, std::vector<Dataset> datasets,
                                         const std::vector<Dataset>& hessian_datasets);

/// The columns (D, y_0 - data) of the likelihood's factor.
Matrix get_linear_factor(const ReducedData& data);

/// Minimises |factor (w, 1)|^2 + sum_k curvatures[k] w_k^2.
Vector solve_linear_fit(const Matrix& factor, const Vector& curvatures, const Execution& execution);

/// Minimises |factor (w, 1)|^2 + |w|^2 / w_variance.
Vector solve_one_sigma_fit(const Matrix& factor, double w_variance, const Execution& execution);

/// Expansion::compute_powers() with zeros for the terms w^2.
Vector compute_linear_powers(const Expansion& expansion, const Vector& w);

/// Compares the data with member 0, and with the linear part of the predictions at `w`.
DataDescription describe_linear_fit(const ReducedData& data, const Vector& w, const Execution& execution);

/// The data's chi2 in the eigenbasis of D^T C^-1 D: chi2_before + sum_j (m_j w_j^2 - 2 b_j w_j). Eigenvectors
/// with m = 0 may be absent.
struct DataSpectrum {
  Vector m, b;
  double chi2_before = 0;

  /// The minimum of the data's chi2 plus curvature |w|^2.
  double compute_minimum(double curvature) const;

  /// The sum over eigenvectors of the fraction of the variance that the data remove.
  double count_constrained_directions(double curvature) const;

  /// The probability of a penalty at least this large, if the true w has the variance `w_variance`. The
  /// penalty is a sum of chi2(1) variables with the coefficients T (m + w_variance m^2) / (m + T)^2.
  double compute_penalty_p_value(double tolerance, double w_variance) const;
};

DataSpectrum decompose_linear_factor(const Matrix& factor, const Execution& execution);

/// Reuses the eigenvectors of a linear result whose old and new members all have `tolerance`. Returns nullopt
/// if its covariance is too ill-conditioned for that.
std::optional<DataSpectrum> reuse_result_spectrum(const ProfileResult& result, double tolerance);

/// From the Hessian of `result`, in which its free parameters are profiled out. Leaves chi2_before at zero.
DataSpectrum decompose_result_hessian(const ProfileResult& result, const std::vector<PenaltyTerm>& terms,
                                      const Execution& execution);

}  // namespace pdfreweight
