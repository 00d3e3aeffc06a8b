// The factorised covariance of one block of points.
#pragma once

#include <vector>

#include "data/split_covariance.hpp"

namespace pdfreweight {

/// Splits the covariance into a base, whose inverse square root is applied directly, and systematics that
/// keep their nuisance parameters. The base is the diagonal of uncorrelated variances where that is possible
/// and cheaper. Otherwise it is called dense, and includes the local systematics. It never includes shared
/// systematics.
class Whitening {
 public:
  /// `order` holds the indices of the data set's systematics: the `n_local` local ones, then those shared
  /// with other data sets.
  Whitening(const Dataset& data, const std::vector<Index>& order, Index n_local, const Execution& execution);

  /// Points x systematics, arranged by `order`, with multiplicative ones scaled to the central prediction.
  const SharedMatrix& systematics() const { return systematics_; }
  Index n_local() const { return n_local_; }
  Index n_shared() const { return systematics_.cols() - n_local_; }

  bool is_dense() const { return dense_; }

  /// Whether the base is singular and there are shared systematics. The data set then has no base, and
  /// belongs to a JointGroup.
  bool needs_group() const { return needs_group_; }

  /// For a diagonal base.
  const Vector& inverse_errors() const { return inverse_errors_; }

  const SplitCovariance& base() const { return base_; }

 private:
  SharedMatrix systematics_;
  Index n_local_;
  Vector inverse_errors_;
  bool dense_ = false, needs_group_ = false;
  SplitCovariance base_;
};

}  // namespace pdfreweight
