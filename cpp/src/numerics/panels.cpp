#include "numerics/panels.hpp"

#include <algorithm>

#include "numerics/parallel.hpp"

namespace pdfreweight {

void Panels::resize(Index depth, Index cols) {
  const Index width = get_kernels().width;
  depth_ = depth;
  cols_ = cols;
  buffer_.reserve(depth * divide_rounding_up(cols, width) * width +
                  1);  // a strip may read one element past the end
}

void Panels::set_identity(Index size) {
  const Index width = get_kernels().width;
  resize(size, size);
  std::fill(panel_at(0), panel_at(divide_rounding_up(size, width) * width), 0.0);
  for (Index j = 0; j < size; j += width) {
    for (Index i = j; i < std::min(j + width, size); ++i) panel_at(j)[i * width + i - j] = 1;
  }
}

void Panels::pack(const MatrixView& rows) {
  resize(rows.rows(), rows.cols());
  pack_at(0, rows);
}

void Panels::pack_at(Index first, const MatrixView& rows, const double* scales) {
  get_kernels().pack(rows.data(), rows.outerStride(), depth_, rows.cols(), scales, panel_at(first));
}

void Panels::pack_transposed(const MatrixView& columns) {
  resize(columns.cols(), columns.rows());
  pack_transposed_at(0, columns);
}

void Panels::pack_transposed_at(Index first, const MatrixView& columns, const double* scales) {
  get_kernels().pack_transposed(columns.data(), columns.outerStride(), depth_, columns.rows(), scales,
                                panel_at(0), first);
}

void Panels::gather(const double* const* rows, Index offset) {
  const Kernels& kernel = get_kernels();
  for (Index p = 0; p < depth_; ++p) {
    kernel.pack_row(rows[p] + offset, depth_, cols_, 1, panel_at(0) + p * kernel.width,
                    rows[std::min(p + 1, depth_ - 1)] + offset);
  }
}

void Panels::unpack_at(Index first, MatrixSpan rows) const {
  for (Index p = 0; p < depth_; ++p) unpack_row(p, first, rows.cols(), rows.row(p).data());
}

void Panels::unpack_row(Index row, Index first, Index count, double* out) const {
  get_kernels().unpack_row(panel_at(first) + row * get_kernels().width, depth_, count, out);
}

void add_product(MatrixSpan c, double alpha, const Panels& a, const Panels& b, Part part, int threads) {
  const Kernels& kernel = get_kernels();
  // A task is a block of c whose columns of b fit in the L2 cache.
  constexpr Index block_rows = 384, block_cols = 192;
  const Index column_block_count = divide_rounding_up(c.cols(), block_cols);
  const auto add_block = [&](Index task, int) {
    const Index top = task / column_block_count * block_rows, bottom = std::min(top + block_rows, c.rows());
    const Index left = task % column_block_count * block_cols, right = std::min(left + block_cols, c.cols());
    for (Index i = top; i < bottom; i += kernel.width) {
      for (Index j = part == Part::upper ? std::max(i, left) : left; j < right; j += kernel.width) {
        const Index rows = std::min(kernel.width, bottom - i), cols = std::min(kernel.width, right - j);
        // On the diagonal, each third of the rows starts a vector further right.
        const Index step = part == Part::upper && i == j ? kernel.width / 3 : rows;
        for (Index r = 0; r < rows; r += step) {
          kernel.add_panel_product(a.depth(), alpha, a.panel_at(i) + r, b.panel_at(j) + r, &c(i + r, j + r),
                                   c.outerStride(), std::min(step, rows - r), cols - r);
        }
      }
    }
  };
  parallel_for(divide_rounding_up(c.rows(), block_rows) * column_block_count, threads, {}, "", add_block);
}

}  // namespace pdfreweight
