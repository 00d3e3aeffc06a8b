#include "numerics/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "numerics/thread_limits.hpp"

namespace pdfreweight {
namespace {

/// In a library loaded with dlopen, a thread's first exception allocates the runtime's thread-local state,
/// and glibc aborts if that fails. So it is allocated before a task can exhaust the memory.
void allocate_exception_state() { [[maybe_unused]] volatile const int count = std::uncaught_exceptions(); }

}  // namespace

int choose_thread_count(double nanoseconds, const Execution& execution) {
  constexpr double min_nanoseconds_per_thread = 150e3;  // a few times the cost of starting a thread
  const double useful_thread_count = nanoseconds / min_nanoseconds_per_thread;
  if (useful_thread_count < 2) return 1;
  const int max_threads = execution.threads > 0 ? execution.threads : count_available_processors();
  return max_threads == 1 ? 1
                          : clamp_to_memory_limit(int(std::min<double>(useful_thread_count, max_threads)));
}

void run_tasks(Index count, int threads, const Execution& execution, std::string_view stage,
               const std::function<void(Index, int)>& task) {
  std::atomic<Index> next_index{0};
  std::mutex failure_mutex;
  std::exception_ptr failure;
  Index failed_index = count;

  threads = int(std::min<Index>(threads, count));
  const bool is_memory_limited = threads > 1 && has_memory_limit();
  if (is_memory_limited) threads = clamp_to_free_memory(threads);
  std::atomic<int> starting_count{threads};

  const auto run_worker = [&](int worker) {
    allocate_exception_state();
    --starting_count;
    while (is_memory_limited && starting_count > 0) std::this_thread::yield();
    for (Index index; (index = next_index++) < count;) {
      try {
        if (worker == 0 && index > 0) report_progress(execution, stage, index, count);
        task(index, worker);
      } catch (...) {
        next_index = count;
        const std::lock_guard lock(failure_mutex);
        if (index < failed_index) failed_index = index, failure = std::current_exception();
      }
    }
  };

  std::vector<std::thread> worker_threads;
  try {
    for (int worker = 1; worker < threads; ++worker) worker_threads.emplace_back(run_worker, worker);
  } catch (const std::exception&) {
    // If no more threads can be created, those already started run all tasks.
    starting_count -= threads - 1 - int(worker_threads.size());
  }
  run_worker(0);
  for (std::thread& worker_thread : worker_threads) worker_thread.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace pdfreweight
