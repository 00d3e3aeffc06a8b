#include "pdfreweight/mixing_matrix.hpp"

#include "numerics/dense.hpp"
#include "support/message.hpp"

namespace pdfreweight {

MixingMatrix::MixingMatrix(Factors factors) : factors_(std::move(factors)) {
  const auto& [indices, scales, left, right] = *factors_;
  if (Index(indices.size()) != rows() || scales.size() != rows() || left.rows() != right.rows()) {
    throw_input_error("the factors of the mixing matrix do not match: ", indices.size(), " indices, ",
                      scales.size(), " scales, and the shapes (", left.rows(), ", ", left.cols(), ") and (",
                      right.rows(), ", ", right.cols(), ")");
  }
  for (const Index index : indices) {
    if (index < 0 || index >= cols())
      throw_input_error("the mixing matrix selects member ", index, " of a set with ", cols(), " members");
  }
}

double MixingMatrix::operator()(Index row_index, Index column_index) const {
  if (!factors_) return dense_(row_index, column_index);
  const auto& [indices, scales, left, right] = *factors_;
  return (indices[row_index] == column_index ? scales[row_index] : 0) +
         left.col(row_index).dot(right.col(column_index));
}

Eigen::Matrix<double, 1, Eigen::Dynamic, Eigen::RowMajor | Eigen::DontAlign> MixingMatrix::row(
    Index row_index) const {
  return block(row_index, 0, 1, cols()).to_dense();
}

MixingMatrix MixingMatrix::block(Index first_row, Index first_column, Index row_count,
                                 Index column_count) const {
  if (!factors_) return dense_.block(first_row, first_column, row_count, column_count);
  Factors part{std::vector<Index>(row_count), Vector::Zero(row_count),
               factors_->left.middleCols(first_row, row_count),
               factors_->right.middleCols(first_column, column_count)};
  for (Index i = 0; i < row_count; ++i) {
    const Index index = factors_->indices[first_row + i] - first_column;
    if (index >= 0 && index < column_count)
      part.indices[i] = index, part.scales[i] = factors_->scales[first_row + i];
  }
  return MixingMatrix(std::move(part));
}

Matrix MixingMatrix::multiply(const MatrixView& values, Index row_count, const Execution& execution) const {
  if (values.rows() > cols() || row_count < 0 || row_count > rows()) {
    throw_input_error("a mixing matrix of the shape (", rows(), ", ", cols(), ") cannot map ", values.rows(),
                      " members to ", row_count);
  }
  if (!factors_) return multiply_matrices(dense_.topLeftCorner(row_count, values.rows()), values, execution);
  const auto& [indices, scales, left, right] = *factors_;
  Matrix product =
      multiply_transposed(left.leftCols(row_count),
                          multiply_matrices(right.leftCols(values.rows()), values, execution), execution);
  for (Index i = 0; i < row_count; ++i) {
    if (indices[i] < values.rows()) product.row(i) += scales[i] * values.row(indices[i]);
  }
  return product;
}

Matrix MixingMatrix::to_dense() const {
  if (!factors_) return dense_;
  Matrix dense = multiply_transposed(factors_->left, factors_->right);
  for (Index i = 0; i < rows(); ++i) dense(i, factors_->indices[i]) += factors_->scales[i];
  return dense;
}

const Matrix& MixingMatrix::get_dense() const {
  if (factors_) throw_input_error("the mixing matrix is factored; call to_dense() for its entries");
  return dense_;
}

}  // namespace pdfreweight
