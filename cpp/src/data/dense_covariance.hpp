// The factorisation of a dense covariance, and the projection of its singular modes.
#pragma once

#include <optional>

#include "data/covariance_terms.hpp"
#include "numerics/dense.hpp"

namespace pdfreweight {

/// The reason why a covariance cannot be inverted.
struct CovarianceDefect {
  enum class Kind { negative_variance, zero_variance, rounding_noise };

  Kind kind;
  Index point;
};

/// Throws InputError, naming the data set that contains the defect's point.
[[noreturn]] void throw_covariance_defect(const CovarianceTerms& terms, const CovarianceDefect& defect);

/// Throws InputError if `n_points` exceeds Dataset::max_dense_points.
void check_dense_size(const std::string& label, Index n_points);

class DenseCovariance {
 public:
  /// A Cholesky pivot below this fraction of its diagonal entry has at most six significant digits.
  static constexpr double singular_pivot = 1e-10;

  /// After a defect, only project() may be called.
  std::optional<CovarianceDefect> factorise(const CovarianceTerms& terms, const Execution& execution,
                                            double min_pivot = singular_pivot);

  /// Drops the singular, negative and noise modes. Returns each point's share of them; the shares sum to
  /// n_projected_out().
  Vector project(const CovarianceTerms& terms, const Execution& execution);

  Index n_modes() const { return root_.rows(); }
  Index n_projected_out() const { return root_.cols() - root_.rows(); }

  /// Computes z with z^T z = x^T C^-1 x. x has a row for each point, and z one for each mode.
  void whiten(const MatrixView& x, MatrixSpan z, const Execution& execution) const;

  /// Computes `weighted` = C^-1 x from the z of whiten().
  void whiten_transposed(const MatrixView& z, MatrixSpan weighted) const;

  /// Subtracts from x its components along the modes that were projected out.
  void remove_projected_modes(Matrix& x, const Execution& execution) const;

 private:
  void fill_upper_triangle(const CovarianceTerms& terms, const Execution& execution);
  std::optional<CovarianceDefect> find_noise_mode(const CovarianceTerms& terms,
                                                  const Vector& variances) const;

  bool is_projected_ = false;
  Matrix root_;                     ///< the upper Cholesky factor or, if projected, the inverse square root
  Vector variances_, eigenvalues_;  ///< if projected: diag(C), and the retained correlation eigenvalues
};

}  // namespace pdfreweight
