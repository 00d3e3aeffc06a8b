#include "numerics/thread_limits.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

namespace pdfreweight {
namespace {

rlim_t get_memory_limit() {
  rlim_t bytes = RLIM_INFINITY;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit;
    if (getrlimit(resource, &limit) == 0) bytes = std::min(bytes, limit.rlim_cur);
  }
  return bytes;
}

std::size_t get_bytes_per_thread() {
  constexpr std::size_t arena_bytes = 65 << 20;  // glibc reserves 64 MB for each thread's heap
  std::size_t stack_bytes = 0;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &stack_bytes);
  pthread_attr_destroy(&attributes);
  return stack_bytes + arena_bytes;
}

}  // namespace

int count_available_processors() {
#ifdef __linux__
  // Batch systems restrict a job's CPU affinity to a subset of the processors.
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, int(std::thread::hardware_concurrency()));
}

bool has_memory_limit() { return get_memory_limit() != RLIM_INFINITY; }

int clamp_to_memory_limit(int threads) {
  const rlim_t limit = get_memory_limit();
  if (limit == RLIM_INFINITY) return threads;
  return int(std::min<rlim_t>(threads, 1 + limit / 4 / get_bytes_per_thread()));
}

int clamp_to_free_memory(int threads) {
  for (; threads > 1; threads = (threads + 1) / 2) {
    // One extra share, because glibc aligns an arena by mapping twice its size.
    const std::size_t bytes = threads * get_bytes_per_thread();
    void* probe =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (probe == MAP_FAILED) continue;
    munmap(probe, bytes);
    break;
  }
  return threads;
}

}  // namespace pdfreweight
