// Fork-join loops. Threads live for one loop, so the library keeps no state and is safe to fork.
#pragma once

#include <algorithm>
#include <functional>
#include <string_view>

#include "pdfreweight/execution.hpp"

namespace pdfreweight {

/// Returns the thread count for a task whose estimated single-thread time is `nanoseconds`.
int choose_thread_count(double nanoseconds, const Execution& execution);

constexpr Index divide_rounding_up(Index n, Index d) { return (n + d - 1) / d; }

void run_tasks(Index count, int threads, const Execution& execution, std::string_view stage,
               const std::function<void(Index, int)>& task);

/// Runs task(index, worker) for each index below `count`, with worker below `threads`. Reports progress
/// under `stage`, unless that is empty. Of the tasks that throw, the one with the lowest index is rethrown.
template <class Task>
void parallel_for(Index count, int threads, const Execution& execution, std::string_view stage,
                  const Task& task) {
  if (count == 1) return task(0, 0);
  run_tasks(count, threads, execution, stage, std::cref(task));
}

/// As parallel_for, for task(first, size) on consecutive ranges of at most `chunk_size` items.
template <class Task>
void parallel_for_ranges(Index count, Index chunk_size, double nanoseconds_per_item,
                         const Execution& execution, std::string_view stage, const Task& task) {
  parallel_for(count <= chunk_size ? 1 : divide_rounding_up(count, chunk_size),
               choose_thread_count(double(count) * nanoseconds_per_item, execution), execution, stage,
               [&](Index i, int) { task(i * chunk_size, std::min(chunk_size, count - i * chunk_size)); });
}

inline void report_progress(const Execution& execution, std::string_view stage, Index completed_count,
                            Index total_count) {
  if (execution.progress && !stage.empty())
    execution.progress(stage, double(completed_count) / double(total_count));
}

}  // namespace pdfreweight
