#include "numerics/memory.hpp"

#include <sys/mman.h>

#include <cstdint>

namespace pdfreweight {
namespace {

void prefer_huge_pages([[maybe_unused]] double* data, [[maybe_unused]] Index size) {
#ifdef MADV_HUGEPAGE
  constexpr std::uintptr_t huge_page_size = 2 << 20;
  const auto start = (std::uintptr_t(data) + huge_page_size - 1) / huge_page_size * huge_page_size;
  const auto end = std::uintptr_t(data + size) / huge_page_size * huge_page_size;
  if (start < end) madvise(reinterpret_cast<void*>(start), end - start, MADV_HUGEPAGE);
#endif
}

}  // namespace

void Buffer::reserve(Index size) {
  if (size <= capacity_) return;
  constexpr std::uintptr_t cache_line_size = 64;
  memory_.reset(new double[size + cache_line_size / sizeof(double)]);
  data_ = memory_.get() + (cache_line_size - std::uintptr_t(memory_.get()) % cache_line_size) %
                              cache_line_size / sizeof(double);
  capacity_ = size;
  prefer_huge_pages(data_, size);
}

Matrix allocate_matrix(Index rows, Index cols) {
  Matrix matrix(rows, cols);
  prefer_huge_pages(matrix.data(), matrix.size());
  return matrix;
}

}  // namespace pdfreweight
