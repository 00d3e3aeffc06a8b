// Compiled once per instruction set; the build defines KERNEL_TABLE, KERNEL_NAME and KERNEL_LANES.
#include "numerics/lanes.hpp"
#include "numerics/lanes_eigen.hpp"
#include "numerics/lanes_math.hpp"
#include "numerics/lanes_rows.hpp"

namespace pdfreweight {
namespace {

// A strip of the product is held in registers: strip_rows x 3 vectors, which is 12 of AVX2's 16 and 24 of
// AVX-512's 32.
constexpr Size strip_rows = lanes == 2 ? 3 : lanes;
using Strip = Lanes[strip_rows][3];

/// sum = a^T b, for strip_rows columns of the panel a and the first `vectors` vectors of the panel b. With
/// other strides, a can be rows of an unpacked matrix.
template <Size vectors>
[[gnu::always_inline]] inline void multiply_strip(Size depth, const double* a, const double* b, Strip& sum,
                                                  Size a_depth_stride = width, Size a_row_stride = 1) {
  UNROLLED for (Size i = 0; i < strip_rows; ++i) {
    UNROLLED for (Size v = 0; v < vectors; ++v) sum[i][v] = Lanes{};
  }
#pragma GCC unroll 4
  for (Size p = 0; p < depth; ++p, a += a_depth_stride, b += width) {
    UNROLLED for (Size i = 0; i < strip_rows; ++i) {
      UNROLLED for (Size v = 0; v < vectors; ++v) sum[i][v] +=
          a[i * a_row_stride] * load_lanes(b + v * lanes);
    }
  }
}

template <Size vectors>
void add_strips(Size depth, double alpha, const double* a, const double* b, double* c, Size c_stride,
                Size rows, Size cols) {
  const Size remaining_cols = cols - (vectors - 1) * lanes;  // for the last vector
  for (Size first = 0; first < rows; first += strip_rows, c += strip_rows * c_stride) {
    const Size height = select_minimum(strip_rows, rows - first);
    for (Size i = 0; i < height; ++i) {
      UNROLLED for (Size v = 0; v < vectors; ++v)
          __builtin_prefetch(c + i * c_stride + v * lanes + lanes - 1);
    }
    Strip sum;
    multiply_strip<vectors>(depth, a + first, b, sum);
    UNROLLED for (Size i = 0; i < strip_rows; ++i) {
      if (i >= height) break;
      double *row = c + i * c_stride, *end = row + (vectors - 1) * lanes;
      UNROLLED for (Size v = 0; v + 1 < vectors; ++v) add_lanes(row + v * lanes, alpha * sum[i][v]);
      if (remaining_cols == lanes) {
        add_lanes(end, alpha * sum[i][vectors - 1]);
      } else {
        store_first(end, remaining_cols, load_first(end, remaining_cols) + alpha * sum[i][vectors - 1]);
      }
    }
  }
}

void add_panel_product(Size depth, double alpha, const double* a, const double* b, double* c, Size c_stride,
                       Size rows, Size cols) {
  const auto add = cols > 2 * lanes ? add_strips<3> : cols > lanes ? add_strips<2> : add_strips<1>;
  add(depth, alpha, a, b, c, c_stride, rows, cols);
}

template <Size vectors>
void add_norms(Size depth, const double* x, Size stride, Size rows, const double* b, const double* offset,
               double* norms) {
  for (Size first = 0; first < rows;) {
    // The remaining rows are processed singly, each broadcast across the strip.
    const bool is_full_strip = first + strip_rows <= rows;
    Strip sum;
    multiply_strip<vectors>(depth, x + first * stride, b, sum, 1, is_full_strip ? stride : 0);
    UNROLLED for (Size i = 0; i < strip_rows; ++i) {
      if (i > 0 && !is_full_strip) break;
      Lanes squares{};
      UNROLLED for (Size v = 0; v < vectors; ++v) {
        const Lanes entry = sum[i][v] + load_lanes(offset + v * lanes);
        squares += entry * entry;
      }
      norms[first++] += sum_lanes(squares);
    }
  }
}

void add_squared_norms(Size depth, const double* x, Size stride, Size rows, const double* b, Size cols,
                       double* norms) {
  const auto add = cols > 2 * lanes ? add_norms<3> : cols > lanes ? add_norms<2> : add_norms<1>;
  add(depth, x, stride, rows, b, b + depth * width, norms);
}

void solve_panel(Size depth, const double* u, double* b) {
  for (Size first = 0; first < depth; first += strip_rows) {
    const double* columns = u + first / width * depth * width + first % width;
    Strip solved_terms;
    multiply_strip<3>(first, columns, b, solved_terms);
    UNROLLED for (Size i = 0; i < strip_rows; ++i) {
      if (first + i >= depth) break;
      const double* u_row = columns + (first + i) * width;
      const double reciprocal = 1 / u_row[i];
      UNROLLED for (Size v = 0; v < 3; ++v) {
        double* entry = b + (first + i) * width + v * lanes;
        const Lanes x = (load_lanes(entry) - solved_terms[i][v]) * reciprocal;
        store_lanes(entry, x);
        UNROLLED for (Size next = i + 1; next < strip_rows; ++next) solved_terms[next][v] += u_row[next] * x;
      }
    }
  }
}

[[gnu::always_inline]] inline void pack_row(const double* source, Size depth, Size cols, double scale,
                                            double* row, const double* next) {
  const Size full_panel_cols = cols / width * width;
  for (Size j = 0; j < full_panel_cols; j += width, row += depth * width) {
    prefetch<width>(next + j);
    UNROLLED for (Size v = 0; v < width; v += lanes) store_lanes(row + v, scale * load_lanes(source + j + v));
  }
  if (full_panel_cols == cols) return;
  UNROLLED for (Size v = 0; v < width; v += lanes)
      store_lanes(row + v, scale * load_first(source + full_panel_cols + v, cols - full_panel_cols - v));
}

void pack(const double* source, Size stride, Size depth, Size cols, const double* scales, double* panels) {
  for (Size p = 0; p < depth; ++p)
    pack_row(source + p * stride, depth, cols, scales ? scales[p] : 1, panels + p * width,
             source + (p + 4) * stride);
}

void pack_transposed(const double* source, Size stride, Size depth, Size cols, const double* scales,
                     double* panels, Size first) {
  if (cols == 0) return;
  const Size end = first + cols;
  for (Size j = first / lanes * lanes; j < (end + width - 1) / width * width; j += lanes) {
    double* out = panels + j / width * depth * width + j % width;
    if (j >= end) {
      for (Size p = 0; p < depth; ++p) store_lanes(out + p * width, Lanes{});
      continue;
    }
    const auto is_before_first = build_index_lanes(j) < double(first);
    const auto pack_square = [&](Size p, Size height) __attribute__((always_inline)) {
      Lanes rows[lanes];
      UNROLLED for (Size i = 0; i < lanes; ++i) {
        const bool is_in_range = j + i >= first && j + i < end;
        rows[i] = is_in_range ? load_first(source + (j + i - first) * stride + p, height) : Lanes{};
      }
      transpose_lanes(rows);
      UNROLLED for (Size i = 0; i < lanes; ++i) {
        if (i >= height) break;
        double* destination = out + (p + i) * width;
        Lanes row = scales ? scales[p + i] * rows[i] : rows[i];
        if (j < first) row = is_before_first ? load_lanes(destination) : row;
        store_lanes(destination, row);
      }
    };
    Size p = 0;
    for (; p + lanes <= depth; p += lanes) pack_square(p, lanes);
    if (p < depth) pack_square(p, depth - p);
  }
}

void unpack_row(const double* row, Size depth, Size cols, double* out) {
  for (; cols >= width; cols -= width, out += width, row += depth * width) {
    UNROLLED for (Size v = 0; v < width; v += lanes) store_lanes(out + v, load_lanes(row + v));
  }
  for (Size v = 0; v < cols; v += lanes) store_first(out + v, cols - v, load_lanes(row + v));
}

}  // namespace

extern const Kernels KERNEL_TABLE;
const Kernels KERNEL_TABLE = {KERNEL_NAME,
                              width,
                              add_panel_product,
                              solve_panel,
                              pack,
                              pack_transposed,
                              pack_row,
                              unpack_row,
                              multiply_vector,
                              add_rows,
                              compute_squared_norms,
                              dot,
                              add_squared_norms,
                              centre_rows,
                              transform_in_place<compute_exp>,
                              transform_in_place<compute_log<>>,
                              generate_gaussians,
                              apply_reduction_step,
                              reflect_panel,
                              apply_qr_step,
                              rotate_panel};

}  // namespace pdfreweight
