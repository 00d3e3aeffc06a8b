// Counter-based random numbers, so that any thread can generate any part of a sequence.
#pragma once

#include <algorithm>
#include <cstdint>

#include "numerics/hash.hpp"
#include "numerics/kernels.hpp"

namespace pdfreweight {

/// Writes `count` standard Gaussian numbers of the sequence (seed, stream), from the position `first` on.
inline void fill_gaussian(std::uint64_t seed, std::uint64_t stream, std::uint64_t first, std::ptrdiff_t count,
                          double* out) {
  constexpr std::ptrdiff_t block = Kernels::gaussian_block;
  while (count > 0) {
    const auto skip = std::ptrdiff_t(first % block);
    std::ptrdiff_t written_count = count / block * block;
    if (skip == 0 && written_count > 0) {
      get_kernels().generate_gaussians(seed, stream, first / block, written_count / block, out);
    } else {
      double full_block[block];
      get_kernels().generate_gaussians(seed, stream, first / block, 1, full_block);
      written_count = std::min(count, block - skip);
      std::copy_n(full_block + skip, written_count, out);
    }
    first += written_count, out += written_count, count -= written_count;
  }
}

/// A number in (0, 1) for each position, by the mixing function of SplitMix64.
inline double generate_uniform(std::uint64_t position) {
  const std::uint64_t bits = mix_bits((position + 1) * 0x9E3779B97F4A7C15);
  return (double(std::int64_t(bits >> 12)) + 0.5) * 0x1p-52;
}

}  // namespace pdfreweight
