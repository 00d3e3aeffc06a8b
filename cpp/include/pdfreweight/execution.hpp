// Execution settings: threads, progress reporting and the instruction set.
#pragma once

#include <functional>
#include <string_view>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

struct Execution {
  /// The maximum thread count; 0 means one for each processor in this process's affinity mask.
  int threads = 0;

  /// Called periodically during long computations, always on the calling thread, with the name of the stage
  /// and the fraction completed. An exception thrown from it cancels the computation and propagates to the
  /// caller.
  std::function<void(std::string_view stage, double fraction)> progress;
};

/// The vector kernels in use: "avx512", "avx2" or "generic". The widest that the processor supports is
/// selected, unless the environment variable PDFREWEIGHT_ISA names a narrower one.
PDFREWEIGHT_API std::string_view instruction_set();

}  // namespace pdfreweight
