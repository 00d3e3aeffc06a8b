// A profile whose verdict is computed on first use, for callers that read only the numbers of most results.
#pragma once

#include "pdfreweight/profile.hpp"

namespace pdfreweight {

struct DeferredProfileResult : ProfileResult {
  /// Empty once `verdict` is complete. It shares the ownership of the data sets.
  std::function<Verdict(const ProfileResult&)> compute_verdict;

  /// Use this instead of the member `verdict`. Not thread-safe.
  const Verdict& get_verdict() {
    if (compute_verdict) verdict = compute_verdict(*this), compute_verdict = nullptr;
    return verdict;
  }
};

/// As profile(). The verdict is complete at once if deferring it would retain a model or a large matrix.
PDFREWEIGHT_API DeferredProfileResult profile_with_deferred_verdict(const Prior& prior,
                                                                    const std::vector<Dataset>& datasets,
                                                                    const ProfileOptions& options = {},
                                                                    const Execution& execution = {});

}  // namespace pdfreweight
