// Storage for the values of a set, which may exceed the available memory.
#pragma once

#include <memory>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

/// Above PDFREWEIGHT_SET_MEMORY megabytes (by default 1,000), the storage is an unlinked, memory-mapped
/// temporary file, which the kernel pages in and out.
std::shared_ptr<double> allocate_value_store(Index n_values);

}  // namespace pdfreweight
