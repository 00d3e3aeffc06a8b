// The vector type of the kernels. Include only from kernels_isa.cpp, since the definitions depend on the
// instruction set.
#pragma once

#include <cstdint>
#include <utility>

#if KERNEL_LANES > 2
#include <immintrin.h>
#endif

#include "numerics/kernels.hpp"

#define UNROLLED _Pragma("GCC unroll 24")

namespace pdfreweight {
namespace {

using Size = Kernels::Size;

constexpr Size lanes = KERNEL_LANES;
constexpr Size width = 3 * lanes;  // of a panel
typedef double Lanes __attribute__((vector_size(8 * lanes)));
typedef std::uint64_t Bits __attribute__((vector_size(8 * lanes)));

// Uses memcpy, because older Clang versions ignore the reduced alignment of a vector type accessed by
// reference.
inline Lanes load_lanes(const double* p) {
  Lanes x;
  __builtin_memcpy(&x, p, sizeof x);
  return x;
}

inline void store_lanes(double* p, Lanes x) { __builtin_memcpy(p, &x, sizeof x); }
inline void add_lanes(double* p, Lanes x) { store_lanes(p, load_lanes(p) + x); }

template <Size count>
inline void prefetch(const double* p) {
  UNROLLED for (Size i = 0; i < count; i += 8) __builtin_prefetch(p + i);
}

inline Size select_minimum(Size a, Size b) { return a < b ? a : b; }

#if KERNEL_LANES == 8
inline __mmask8 build_prefix_mask(Size count) {
  const __m512i steps{0, 1, 2, 3, 4, 5, 6, 7};
  return _mm512_cmplt_epi64_mask(steps, _mm512_set1_epi64(count));
}
#endif

/// Loads up to `count` elements, padded with zeros. Accesses no memory beyond them, and none if count < 1.
inline Lanes load_first(const double* p, Size count) {
  if (__builtin_constant_p(count) && count >= lanes) return load_lanes(p);
#if KERNEL_LANES == 8
  return _mm512_maskz_loadu_pd(build_prefix_mask(count), p);
#elif KERNEL_LANES == 4
  return _mm256_maskload_pd(p, __m256i{0, 1, 2, 3} < count);
#else
  return Lanes{count > 0 ? p[0] : 0, count > 1 ? p[1] : 0};
#endif
}

inline void store_first(double* p, Size count, Lanes x) {
#if KERNEL_LANES == 8
  _mm512_mask_storeu_pd(p, build_prefix_mask(count), x);
#else  // AVX2's masked store is slow on AMD's processors
  if (count >= lanes) return store_lanes(p, x);
  UNROLLED for (Size lane = 0; lane < lanes - 1; ++lane) {
    if (lane < count) p[lane] = x[lane];
  }
#endif
}

/// Interleaves the even or the odd blocks of `size` lanes from a and b.
template <Size size, bool odd, Size... i>
[[gnu::always_inline]] inline Lanes shuffle_blocks(Lanes a, Lanes b, std::integer_sequence<Size, i...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, ((i & size ? i - size + lanes : i) + odd * size)...);
#else
  return __builtin_shuffle(a, b, Bits{((i & size ? i - size + lanes : i) + odd * size)...});
#endif
}

/// Exchanges the odd blocks in a with the even ones in b.
template <Size size>
[[gnu::always_inline]] inline void exchange_blocks(Lanes& a, Lanes& b) {
  constexpr std::make_integer_sequence<Size, lanes> lane_indices;
  const Lanes even = shuffle_blocks<size, false>(a, b, lane_indices);
  b = shuffle_blocks<size, true>(a, b, lane_indices), a = even;
}

template <Size size = 1>
[[gnu::always_inline]] inline void transpose_lanes(Lanes* rows) {
  UNROLLED for (Size r = 0; r < lanes; ++r) {
    if (!(r & size)) exchange_blocks<size>(rows[r], rows[r + size]);
  }
  if constexpr (2 * size < lanes) transpose_lanes<2 * size>(rows);
}

/// Returns the sum of row i in lane i. Overwrites `rows`.
template <Size size = 1>
[[gnu::always_inline]] inline Lanes sum_rows(Lanes* rows) {
  UNROLLED for (Size r = 0; r < lanes; r += 2 * size) {
    exchange_blocks<size>(rows[r], rows[r + size]);
    rows[r] += rows[r + size];
  }
  if constexpr (2 * size < lanes) return sum_rows<2 * size>(rows);
  return rows[0];
}

template <Size size = lanes / 2>
[[gnu::always_inline]] inline double sum_lanes(Lanes x) {
  Lanes other = x;
  exchange_blocks<size>(x, other);
  if constexpr (size > 1) return sum_lanes<size / 2>(x + other);
  return x[0] + other[0];
}

/// first, first + 1, ...
inline Lanes build_index_lanes(Size first) {
  static constexpr double steps[] = {0, 1, 2, 3, 4, 5, 6, 7};
  return load_lanes(steps) + double(first);
}

}  // namespace
}  // namespace pdfreweight
