// Non-cryptographic hashes that are the same on every platform.
#pragma once

#include <cstdint>
#include <cstring>

namespace pdfreweight {

/// The output function of SplitMix64.
constexpr std::uint64_t mix_bits(std::uint64_t z) {
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return z ^ z >> 31;
}

inline std::uint64_t update_hash(std::uint64_t hash, double value) {
  value += 0.0;  // maps -0 to +0
  std::uint64_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return mix_bits(hash ^ bits);
}

}  // namespace pdfreweight
