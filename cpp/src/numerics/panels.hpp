// The operand layout of the vector kernels, and the matrix product on that layout.
#pragma once

#include "numerics/kernels.hpp"
#include "numerics/memory.hpp"
#include "pdfreweight/execution.hpp"

namespace pdfreweight {

using MatrixSpan = Eigen::Ref<Matrix>;

/// Two panels of this many rows fit in the L1 cache. A power of two would map all panels to the same cache
/// sets.
constexpr Index panel_depth = 120;

/// A block of matrix rows, split into narrow panels of columns that are each contiguous in memory.
class Panels {
 public:
  void resize(Index depth, Index cols);
  void set_identity(Index size);
  void pack(const MatrixView& rows);
  void pack_transposed(const MatrixView& columns);

  /// After resize(): packs `rows` from the column `first` on, which must start a panel. Row i is multiplied
  /// by scales[i], unless `scales` is null.
  void pack_at(Index first, const MatrixView& rows, const double* scales = nullptr);

  /// As pack_at, for the trailing columns passed as rows. `first` need not start a panel.
  void pack_transposed_at(Index first, const MatrixView& columns, const double* scales = nullptr);

  void unpack_at(Index first, MatrixSpan rows) const;
  void unpack_row(Index row, Index first, Index count, double* out) const;

  /// After resize(): packs the rows that `rows` points to, each read from `offset` on.
  void gather(const double* const* rows, Index offset);

  Index depth() const { return depth_; }
  Index cols() const { return cols_; }
  double* panel_at(Index column) const { return buffer_.data() + column * depth_; }

 private:
  Buffer buffer_;
  Index depth_ = 0, cols_ = 0;
};

enum class Part { whole, upper };

/// c += alpha a^T b. With Part::upper, entries below the diagonal are left in an unspecified state.
void add_product(MatrixSpan c, double alpha, const Panels& a, const Panels& b, Part part = Part::whole,
                 int threads = 1);

}  // namespace pdfreweight
