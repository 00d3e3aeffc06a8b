// Vectorised exp, log and Gaussian random numbers. Include only from kernels_isa.cpp. The scalar versions of
// the C library would dominate the cost of a replica.
#pragma once

#include "numerics/lanes.hpp"

namespace pdfreweight {
namespace {

constexpr double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
constexpr double rounding_shift = 0x1.8p52;  // adding it leaves the nearest integer in the low bits
constexpr std::uint64_t bits_of_one = 0x3FF0000000000000;

constexpr double compute_inverse_factorial(int n) { return n < 2 ? 1 : compute_inverse_factorial(n - 1) / n; }

/// The sum over i < terms of x^i / (first + step i)!
template <int first, int step, int terms>
inline Lanes evaluate_taylor_series(Lanes x) {
  constexpr double coefficient = compute_inverse_factorial(first);
  if constexpr (terms == 1) {
    return Lanes{} + coefficient;
  } else {
    return coefficient + x * evaluate_taylor_series<first + step, step, terms - 1>(x);
  }
}

/// For x <= 700. Gives 0 below -700.
inline Lanes compute_exp(Lanes x) {
  const Lanes shifted = x * 1.4426950408889634 + rounding_shift, n = shifted - rounding_shift;
  const Lanes power_of_two = Lanes((Bits(shifted) << 52) + bits_of_one);
  return Lanes(Bits(evaluate_taylor_series<0, 1, 14>(x - n * ln2_high - n * ln2_low) * power_of_two) &
               Bits(x > -700));
}

/// For finite x >= 0. Returns about -709 for 0. Ten terms give full double precision.
template <int terms = 10>
inline Lanes compute_log(Lanes x) {
  // x = 2^n m with m between sqrt(1/2) and sqrt(2), and ln m = 2 atanh((m - 1) / (m + 1)).
  constexpr std::uint64_t bits_of_root_half = 0x3FE6A09E667F3BCD;
  const Bits biased_bits = Bits(x) + (bits_of_one - bits_of_root_half);
  const Lanes n = Lanes(biased_bits >> 52 | 0x4330000000000000) - (0x1p52 + 1023);
  const Lanes m = Lanes((biased_bits & 0x000FFFFFFFFFFFFF) + bits_of_root_half), s = (m - 1) / (m + 1),
              s2 = s * s;
  Lanes series{};
  UNROLLED for (int k = 2 * terms - 1; k > 0; k -= 2) series = series * s2 + 2.0 / k;
  return n * ln2_high + (s * series + n * ln2_low);
}

template <Lanes (*function)(Lanes)>
void transform_in_place(double* x, Size n) {
  Size i = 0;
  for (; i + lanes <= n; i += lanes) store_lanes(x + i, function(load_lanes(x + i)));
  if (i < n) store_first(x + i, n - i, function(load_first(x + i, n - i)));
}

/// Threefry-2x64 (Salmon, Moraes, Dror and Shaw, 2011) with the 13 rounds at which it passes BigCrush. It
/// takes several vectors of counters, so that their chains of dependent steps overlap.
template <Size count>
inline void apply_threefry(Bits (&a)[count], Bits (&b)[count], std::uint64_t key0, std::uint64_t key1) {
  constexpr int rotations[] = {16, 42, 12, 31, 16, 32, 24, 21};
  const std::uint64_t keys[] = {key0, key1, key0 ^ key1 ^ 0x1BD11BDAA9FC1A22};
  UNROLLED for (int round = 0; round < 13; ++round) {
    UNROLLED for (Size i = 0; i < count; ++i) {
      if (round % 4 == 0)
        a[i] += keys[round / 4 % 3], b[i] += keys[(round / 4 + 1) % 3] + std::uint64_t(round / 4);
      a[i] += b[i];
      b[i] = (b[i] << rotations[round % 8] | b[i] >> (64 - rotations[round % 8])) ^ a[i];
    }
  }
}

/// A block has 16 counters, which give 32 words. The first numbers of all Gaussian pairs precede the second
/// ones.
///
/// The Box-Muller transform is accurate to nine digits. Of each word, 38 bits give the radius, which reaches
/// 7.2 sigma, 24 bits the angle within a quadrant, and the last two the quadrant. Each step has a separate
/// short loop, so that the processor can overlap the iterations.
void generate_gaussians(std::uint64_t seed, std::uint64_t stream, std::uint64_t first_block, Size n_blocks,
                        double* out) {
  constexpr Size vectors = Kernels::gaussian_block / 2 / lanes, half = vectors / 2,
                 count = lanes == 8 ? 2 : 4;
  Bits lane_numbers, words[vectors];
  UNROLLED for (Size lane = 0; lane < lanes; ++lane) lane_numbers[lane] = std::uint64_t(lane);
  for (Size block = 0; block < n_blocks; ++block, out += Kernels::gaussian_block) {
    for (Size start = 0; start < half; start += count) {
      Bits a[count], b[count] = {};
      UNROLLED for (Size i = 0; i < count; ++i) a[i] =
          lane_numbers + ((first_block + block) * half + start + i) * lanes;
      apply_threefry(a, b, seed, stream);
      UNROLLED for (Size i = 0; i < count; ++i) words[start + i] = a[i], words[half + start + i] = b[i];
    }
    Lanes radii[vectors];
    for (Size i = 0; i < vectors; ++i)
      radii[i] = -2 * compute_log<6>(2 - Lanes(words[i] >> 26 << 14 | bits_of_one | 1 << 13));
    for (Size i = 0; i < vectors; ++i) {
      Lanes radius;
      UNROLLED for (Size lane = 0; lane < lanes; ++lane) radius[lane] = __builtin_sqrt(radii[i][lane]);
      const Lanes fraction = Lanes((words[i] << 26 & 0x000FFFFFF0000000) | bits_of_one | 1 << 27);
      const Lanes angle = (fraction - 1.5) * 1.5707963267948966, square = -angle * angle;
      const Bits cosine = Bits(radius * evaluate_taylor_series<0, 2, 6>(square)),
                 sine = Bits(radius * angle * evaluate_taylor_series<1, 2, 6>(square));
      const Bits swap = (cosine ^ sine) & -(words[i] & 1), negate = words[i] >> 1 << 63;
      store_lanes(out + i * lanes, Lanes(cosine ^ swap ^ negate));
      store_lanes(out + (vectors + i) * lanes, Lanes(sine ^ swap ^ negate));
    }
  }
}

}  // namespace
}  // namespace pdfreweight
