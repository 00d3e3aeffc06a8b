// Allocation of large arrays. Page faults on 4 kB pages would cost more than most operations on them.
#pragma once

#include <cstddef>
#include <memory>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

/// Uninitialised doubles, aligned to a cache line.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size) { reserve(size); }

  /// Ensures capacity for `size` doubles. A reallocation discards the content.
  void reserve(Index size);
  double* data() const { return data_; }

 private:
  std::unique_ptr<double[]> memory_;
  double* data_ = nullptr;
  Index capacity_ = 0;
};

/// An uninitialised matrix, on huge pages if it is large and the system has them.
Matrix allocate_matrix(Index rows, Index cols);

}  // namespace pdfreweight
