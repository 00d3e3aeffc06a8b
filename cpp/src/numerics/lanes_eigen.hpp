// The inner loops of compute_spectrum. Include only from kernels_isa.cpp.
#pragma once

#include "numerics/lanes_rows.hpp"

namespace pdfreweight {
namespace {

template <Size height>
void update_rows(double* a, Size stride, Size i, Size j, const double* v, const double* w, const double* u,
                 double* p) {
  double v_i[height], w_i[height], u_i[height];
  UNROLLED for (Size r = 0; r < height; ++r) v_i[r] = v[i + r], w_i[r] = w[i + r], u_i[r] = u[i + r];
  for (; j < stride; j += lanes) {
    const Lanes v_j = load_lanes(v + j), w_j = load_lanes(w + j);
    Lanes sum = load_lanes(p + j);
    UNROLLED for (Size r = 0; r < height; ++r) {
      const Lanes entry = load_lanes(a + (i + r) * stride + j) - v_i[r] * w_j - w_i[r] * v_j;
      store_lanes(a + (i + r) * stride + j, entry);
      sum += u_i[r] * entry;
    }
    store_lanes(p + j, sum);
  }
}

// The trailing update a -= v w^T + w v^T is deferred and fused with the next step's product p = a u, so that
// each step makes one pass over the matrix.
void apply_reduction_step(double* a, Size stride, Size k, Size n, double* work, double* diagonal,
                          double* off_diagonal) {
  double *u = a + k * stride, *v = work, *w = v + stride, *p = w + stride;
  const Size start = k / lanes * lanes;
  const double v_k = v[k], w_k = w[k];
  *diagonal = u[k] - 2 * v_k * w_k;
  Lanes squares{};
  for (Size j = start; j < stride; j += lanes) {
    const Lanes row = build_index_lanes(j) > double(k)
                          ? load_lanes(u + j) - v_k * load_lanes(w + j) - w_k * load_lanes(v + j)
                          : Lanes{};
    store_lanes(u + j, row), store_lanes(p + j, Lanes{});
    squares += row * row;
  }
  const double norm = __builtin_sqrt(sum_lanes(squares)), next = k + 1 < n ? u[k + 1] : 0;
  const bool is_reflection = norm > Kernels::negligible;
  const double entry = *off_diagonal = is_reflection ? -__builtin_copysign(norm, next) : 0;
  const double scale = is_reflection ? 1 / __builtin_sqrt(norm * __builtin_fabs(next - entry)) : 0;
  for (Size j = start; j < stride; j += lanes)
    store_lanes(
        u + j,
        (build_index_lanes(j) == double(k + 1) ? load_lanes(u + j) - entry : load_lanes(u + j)) * scale);

  Size i = k + 1;
  for (; i + 3 <= n; i += 3) update_rows<3>(a, stride, i, start, v, w, u, p);
  for (; i < n; ++i) update_rows<1>(a, stride, i, start, v, w, u, p);
  const double projection = dot(p + start, u + start, stride - start) / 2;
  for (Size j = start; j < stride; j += lanes) {
    store_lanes(w + j, build_index_lanes(j) > double(k) ? load_lanes(p + j) - projection * load_lanes(u + j)
                                                        : Lanes{});
    store_lanes(v + j, load_lanes(u + j));
  }
}

// Uses Wilkinson's shift. Each rotation depends on the previous one, so the recurrence keeps the square root
// off the critical path, which contains only the division. Rotating the vectors overlaps with that latency.
void apply_qr_step(Size n_rotations, double* d, double* e, double* angles, double* b, Size panel_size,
                   Size cols) {
  constexpr Size lag = 2;
  const auto apply_rotation = [&](Size k) __attribute__((always_inline)) {
    const double cosine = angles[2 * k], sine = angles[2 * k + 1];
    double* panel = b + k * width;
    for (Size remaining_cols = cols; remaining_cols > 0; remaining_cols -= width, panel += panel_size) {
      UNROLLED for (Size j = 0; j < width; j += lanes) {
        if (j >= remaining_cols) break;
        const Lanes upper = load_lanes(panel + j), lower = load_lanes(panel + width + j);
        store_lanes(panel + j, cosine * upper + sine * lower);
        store_lanes(panel + width + j, cosine * lower - sine * upper);
      }
    }
  };
  const Size last = n_rotations;
  const double half_gap = (d[last - 1] - d[last]) / 2, corner = e[last - 1] * e[last - 1];
  const double shift =
      d[last] -
      corner / (half_gap + __builtin_copysign(__builtin_sqrt(half_gap * half_gap + corner), half_gap));
  double x = d[0] - shift, bulge = e[0], bulge_squared = bulge * bulge, off_diagonal = e[0], diagonal = d[0];
  for (Size k = 0; k < last; ++k) {
    double square = x * x + bulge_squared;
    if (__builtin_expect(square < 1e-280, 0)) x = 1e-140, square = x * x, bulge = 0;
    const double inverse = 1 / square, root = __builtin_sqrt(square);
    const double cosine = x * inverse * root, sine = bulge * inverse * root;
    if (k > 0) e[k - 1] = root;
    const double change = bulge * (d[k + 1] - diagonal) + x * (2 * off_diagonal),
                 diagonal_update = bulge * change * inverse;
    d[k] = diagonal + diagonal_update;
    diagonal = d[k + 1] - diagonal_update;
    x = x * change * inverse - off_diagonal;
    bulge_squared = (bulge * e[k + 1]) * (bulge * e[k + 1]) * inverse;
    bulge = sine * e[k + 1], off_diagonal = cosine * e[k + 1];
    angles[2 * k] = cosine, angles[2 * k + 1] = sine;
    if (k >= lag) apply_rotation(k - lag);
  }
  d[last] = diagonal, e[last - 1] = x;
  for (Size k = last > lag ? last - lag : 0; k < last; ++k) apply_rotation(k);
}

void reflect_panel(Size depth, const double* v, double* b) {
  Lanes even[3] = {}, odd[3] = {};
  for (Size i = 0; i < depth; i += 2) {
    UNROLLED for (Size c = 0; c < 3; ++c) {
      even[c] += v[i] * load_lanes(b + i * width + c * lanes);
      if (i + 1 < depth) odd[c] += v[i + 1] * load_lanes(b + (i + 1) * width + c * lanes);
    }
  }
  UNROLLED for (Size c = 0; c < 3; ++c) even[c] += odd[c];
  for (Size i = 0; i < depth; ++i) {
    const double v_i = v[i];
    UNROLLED for (Size c = 0; c < 3; ++c) add_lanes(b + i * width + c * lanes, -v_i * even[c]);
  }
}

void rotate_panel(Size n_rotations, const double* angles, double* b) {
  Lanes upper[3];
  UNROLLED for (Size c = 0; c < 3; ++c) upper[c] = load_lanes(b + c * lanes);
  for (Size i = 0; i < n_rotations; ++i, b += width) {
    const double cosine = angles[2 * i], sine = angles[2 * i + 1];
    UNROLLED for (Size c = 0; c < 3; ++c) {
      const Lanes lower = load_lanes(b + width + c * lanes);
      store_lanes(b + c * lanes, cosine * upper[c] + sine * lower);
      upper[c] = -sine * upper[c] + cosine * lower;
    }
  }
  UNROLLED for (Size c = 0; c < 3; ++c) store_lanes(b + c * lanes, upper[c]);
}

}  // namespace
}  // namespace pdfreweight
