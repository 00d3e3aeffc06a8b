// The factorisation of a covariance that is dense only among the points without an uncorrelated uncertainty.
#pragma once

#include "data/dense_covariance.hpp"

namespace pdfreweight {

/// Whether a point's uncorrelated variance is below the rounding error of its correlated one.
inline bool lacks_uncorrelated(double uncorrelated, double correlated_variance) {
  return uncorrelated == 0 || 1e16 * uncorrelated * uncorrelated < correlated_variance;
}

/// If C = diag(sigma^2) + beta beta^T, and the points K that lack sigma are few, only C_KK is dense. With
/// z_K = C_KK^-1/2 x_K and G = C_KK^-1/2 beta_K, the nuisance parameters given x_K are G^T z_K + (1 - G^T G)
/// t with standard normal t. The other points then have the residuals and systematics
///
///     y = (x - beta G^T z_K) / sigma,    B = beta (1 - G^T G) / sigma,
///
/// and z = (z_K, y - B t, t) at the minimum over t. The cost is linear in the number of points. C is singular
/// if and only if C_KK is. In any other case K holds all points.
///
/// The methods are those of DenseCovariance, except that z may have more rows than x.
class SplitCovariance {
 public:
  /// `label` describes the points in the error for a dense part that is too large.
  std::optional<CovarianceDefect> factorise(const CovarianceTerms& terms, const std::string& label,
                                            const Execution& execution,
                                            double min_pivot = DenseCovariance::singular_pivot);
  Vector project(const CovarianceTerms& terms, const Execution& execution);

  Index n_modes() const { return dense_.n_modes() + shifts_.rows() + shifts_.cols(); }
  Index n_projected_out() const { return dense_.n_projected_out(); }

  void whiten(const MatrixView& x, MatrixSpan z, const Execution& execution) const;
  void whiten_transposed(const MatrixView& z, MatrixSpan weighted) const;
  void remove_projected_modes(Matrix& x, const Execution& execution) const;

  /// The diagonal of C^-1.
  Vector compute_precision_diagonal(const Execution& execution) const;

 private:
  bool is_split() const { return !dense_points_.empty(); }
  void select_dense_points(const CovarianceTerms& terms);
  CovarianceTerms build_dense_terms(const CovarianceTerms& terms, std::vector<Dataset>& storage) const;
  void condition_other_points(const CovarianceTerms& terms, const Execution& execution);

  DenseCovariance dense_;
  std::vector<Index> dense_points_;  ///< K, ascending; empty if it holds all points
  Vector inverse_errors_;            ///< 1 / sigma, and zero in K
  Matrix mean_shifts_;               ///< beta G^T / sigma
  Matrix shifts_, gain_;             ///< B, and B (1 + B^T B)^-1
};

}  // namespace pdfreweight
