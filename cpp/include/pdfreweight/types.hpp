// The array types of the public interface.
#pragma once

#include <Eigen/Core>
#include <memory>
#include <utility>

#define PDFREWEIGHT_API __attribute__((visibility("default")))

namespace pdfreweight {

using Index = Eigen::Index;

// Eigen's alignment, and with it its allocator, follows the compiler's -march flags. DontAlign lets arrays
// pass between the library and a caller that was built with other flags.
using Vector = Eigen::Matrix<double, Eigen::Dynamic, 1, Eigen::DontAlign>;
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor | Eigen::DontAlign>;
using VectorView = Eigen::Ref<const Vector>;
using MatrixView = Eigen::Ref<const Matrix>;

/// A read-only row-major matrix that is cheap to copy. It owns its storage or borrows the caller's.
class SharedMatrix {
 public:
  SharedMatrix() = default;

  /// Owns a copy.
  template <class Derived>
  SharedMatrix(const Eigen::MatrixBase<Derived>& matrix) : SharedMatrix(Matrix(matrix)) {}

  /// Takes ownership without copying.
  SharedMatrix(Matrix&& matrix) : rows_(matrix.rows()), cols_(matrix.cols()), stride_(cols_) {
    const auto owner = std::make_shared<const Matrix>(std::move(matrix));
    data_ = {owner, owner->data()};
  }

  /// Borrows `data`, with `stride` elements between rows. It must outlive every copy; `owner`, if not null,
  /// is kept alive that long.
  SharedMatrix(const double* data, Index rows, Index cols, Index stride,
               const std::shared_ptr<const void>& owner = nullptr)
      : data_(owner, data), rows_(rows), cols_(cols), stride_(stride) {}

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  bool empty() const { return rows_ == 0 || cols_ == 0; }
  const double* row(Index i) const { return data_.get() + i * stride_; }
  Eigen::Map<const Matrix, Eigen::Unaligned, Eigen::OuterStride<>> view() const {
    return {data_.get(), rows_, cols_, Eigen::OuterStride<>(stride_)};
  }

 private:
  std::shared_ptr<const double> data_;
  Index rows_ = 0, cols_ = 0, stride_ = 0;
};

}  // namespace pdfreweight
