// The number of threads that the process's resource limits allow.
#pragma once

namespace pdfreweight {

/// The number of processors in the CPU affinity mask.
int count_available_processors();

/// Whether RLIMIT_AS or RLIMIT_DATA is set, so that a small allocation can fail.
bool has_memory_limit();

/// Reduces `threads` so that their stacks and heaps take at most a quarter of the memory limit.
int clamp_to_memory_limit(int threads);

/// Reduces `threads` until the stacks and heaps of all but the calling thread can be mapped now.
int clamp_to_free_memory(int threads);

}  // namespace pdfreweight
