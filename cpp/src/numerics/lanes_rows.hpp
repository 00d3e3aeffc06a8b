// Single passes over the rows of a matrix. Include only from kernels_isa.cpp.
#pragma once

#include "numerics/lanes.hpp"

namespace pdfreweight {
namespace {

void centre_rows(double* x, Size rows, Size cols, const double* centre, const double* scale) {
  for (Size i = 0; i < rows; ++i, x += cols) {
    Size j = 0;
    for (; j + lanes <= cols; j += lanes)
      store_lanes(x + j, (load_lanes(x + j) - load_lanes(centre + j)) * scale[i]);
    for (; j < cols; ++j) x[j] = (x[j] - centre[j]) * scale[i];
  }
}

double dot(const double* a, const double* b, Size n) {
  Lanes even{}, odd{};
  Size i = 0;
  for (; i + 2 * lanes <= n; i += 2 * lanes) {
    prefetch<2 * lanes>(a + i + 256);
    even += load_lanes(a + i) * load_lanes(b + i);
    odd += load_lanes(a + i + lanes) * load_lanes(b + i + lanes);
  }
  for (; i < n; i += lanes) odd += load_first(a + i, n - i) * load_first(b + i, n - i);
  return sum_lanes(even + odd);
}

/// y[i] = a_i . x_i. Short rows are processed in groups, whose independent sums hide the latency.
[[gnu::always_inline]] inline void compute_row_dots(const double* a, Size stride, const double* x,
                                                    Size x_stride, Size rows, Size cols, double* y) {
  for (; rows >= lanes && cols < 512; rows -= lanes, a += lanes * stride, x += lanes * x_stride, y += lanes) {
    Lanes sums[lanes] = {};
    Size j = 0;
    for (; j + lanes <= cols; j += lanes) {
      // The hardware prefetcher does not detect that the short rows are contiguous.
      prefetch<lanes * lanes>(a + 8 * stride + lanes * j);
      UNROLLED for (Size r = 0; r < lanes; ++r) sums[r] +=
          load_lanes(a + r * stride + j) * load_lanes(x + r * x_stride + j);
    }
    if (j < cols) {  // even an empty load is slow at the null address of an empty matrix
      UNROLLED for (Size r = 0; r < lanes; ++r) sums[r] +=
          load_first(a + r * stride + j, cols - j) * load_first(x + r * x_stride + j, cols - j);
    }
    store_lanes(y, sum_rows(sums));
  }
  for (Size i = 0; i < rows; ++i) y[i] = dot(a + i * stride, x + i * x_stride, cols);
}

void multiply_vector(const double* a, Size stride, Size rows, Size cols, const double* x, double* y) {
  compute_row_dots(a, stride, x, 0, rows, cols, y);
}

void compute_squared_norms(const double* a, Size stride, Size rows, Size cols, double* norms) {
  compute_row_dots(a, stride, a, stride, rows, cols, norms);
}

/// For (vectors - 1) lanes < cols <= vectors lanes.
template <Size vectors>
void add_narrow_rows(double alpha, const double* a, Size stride, Size rows, Size cols, const double* x,
                     Size x_stride, const double* origin, double* y) {
  constexpr Size last = (vectors - 1) * lanes;
  const auto load = [&](const double* row, Size v) {
    return v + 1 < vectors ? load_lanes(row + v * lanes) : load_first(row + last, cols - last);
  };
  Lanes sums[vectors] = {};
  for (Size i = 0; i < rows; ++i, a += stride, x += x_stride) {
    UNROLLED for (Size v = 0; v < vectors; ++v) sums[v] +=
        *x * (origin ? load(a, v) - load(origin, v) : load(a, v));
  }
  UNROLLED for (Size v = 0; v + 1 < vectors; ++v) add_lanes(y + v * lanes, alpha * sums[v]);
  store_first(y + last, cols - last, load(y, vectors - 1) + alpha * sums[vectors - 1]);
}

void add_rows(double alpha, const double* a, Size stride, Size rows, Size cols, const double* x,
              Size x_stride, const double* origin, double* y) {
  static constexpr decltype(&add_narrow_rows<1>) narrow[] = {
      add_narrow_rows<1>, add_narrow_rows<2>, add_narrow_rows<3>, add_narrow_rows<4>,
      add_narrow_rows<5>, add_narrow_rows<6>, add_narrow_rows<7>, add_narrow_rows<8>};
  // The hardware prefetcher tracks only a few rows at a time.
  const Size height = cols > 64 ? 8 : rows;
  for (Size i = 0; i < rows; i += height) {
    for (Size j = 0; j < cols; j += 8 * lanes) {
      const Size count = select_minimum(8 * lanes, cols - j);
      narrow[(count - 1) / lanes](alpha, a + i * stride + j, stride, select_minimum(height, rows - i), count,
                                  x + i * x_stride, x_stride, origin ? origin + j : nullptr, y + j);
    }
  }
}

}  // namespace
}  // namespace pdfreweight
