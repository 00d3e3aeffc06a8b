// Sorted vectors as sets with an index.
#pragma once

#include <algorithm>
#include <vector>

#include "pdfreweight/convolution.hpp"

namespace pdfreweight {

template <class Value>
void sort_unique(std::vector<Value>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

template <class Value>
Index find_sorted_index(const std::vector<Value>& sorted, Value value) {
  return std::lower_bound(sorted.begin(), sorted.end(), value) - sorted.begin();
}

}  // namespace pdfreweight
