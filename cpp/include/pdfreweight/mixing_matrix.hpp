// The coefficients of the old members in each new member.
#pragma once

#include <optional>
#include <vector>

#include "pdfreweight/execution.hpp"
#include "pdfreweight/types.hpp"

namespace pdfreweight {

/// A matrix of new members x old members. It is dense for a Hessian set. For a set of N replicas it is a
/// selection plus a term of low rank, whose size and products are linear in N.
class PDFREWEIGHT_API MixingMatrix {
 public:
  /// The matrix S + left^T right, where row i of S has the single entry scales[i] in column indices[i].
  struct Factors {
    std::vector<Index> indices;
    Vector scales;
    Matrix left;   ///< rank x new members
    Matrix right;  ///< rank x old members
  };

  MixingMatrix() = default;
  MixingMatrix(Matrix&& dense) : dense_(std::move(dense)) {}
  template <class Derived>
  MixingMatrix(const Eigen::MatrixBase<Derived>& dense) : dense_(dense) {}

  /// Throws InputError if the shapes differ or an index is out of range.
  explicit MixingMatrix(Factors factors);

  Index rows() const { return factors_ ? factors_->left.cols() : dense_.rows(); }
  Index cols() const { return factors_ ? factors_->right.cols() : dense_.cols(); }
  double operator()(Index row_index, Index column_index) const;
  Eigen::Matrix<double, 1, Eigen::Dynamic, Eigen::RowMajor | Eigen::DontAlign> row(Index row_index) const;
  MixingMatrix block(Index first_row, Index first_column, Index row_count, Index column_count) const;

  /// The first `row_count` rows of the product with `values`. If `values` has fewer than cols() rows, the
  /// missing ones are zero.
  Matrix multiply(const MatrixView& values, Index row_count, const Execution& execution = {}) const;

  /// Allocates rows() x cols() entries.
  Matrix to_dense() const;
  operator Matrix() const { return to_dense(); }

  /// Empty if the matrix is dense.
  const std::optional<Factors>& get_factors() const { return factors_; }

  /// The entries of a dense matrix, without a copy. Throws InputError if it is factored.
  const Matrix& get_dense() const;
  Matrix& get_dense() { return const_cast<Matrix&>(std::as_const(*this).get_dense()); }

 private:
  Matrix dense_;
  std::optional<Factors> factors_;
};

}  // namespace pdfreweight
