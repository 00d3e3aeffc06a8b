#include <doctest/doctest.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "pdfreweight/pdfreweight.hpp"

using namespace pdfreweight;

namespace {

/// One data set with a diagonal base and one with a dense base, with a shared systematic.
std::vector<Dataset> build_two_datasets() {
  std::vector<Dataset> datasets;
  for (const Index n : {300, 40}) {
    Errors errors{Vector::Ones(n), Matrix::Random(n, 2), {}, {"", "lumi"}, {}};
    if (n == 40) errors.covariance = Matrix::Identity(n, n);
    datasets.emplace_back("", Vector::Random(n), Matrix::Random(7, n), errors);
  }
  return datasets;
}

const Prior prior(MemberLayout("hessian", 7), {Vector::Constant(1, 4), {}});

}  // namespace

// The sanitizers replace malloc themselves.
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__clang__)
static std::atomic<long> allocation_count{0};
extern "C" void* __libc_malloc(std::size_t size);
extern "C" void* malloc(std::size_t size) noexcept {
  ++allocation_count;
  return __libc_malloc(size);
}

TEST_CASE("repeated evaluations do not allocate") {
  ProfiledChi2 term(prior, build_two_datasets());
  const Vector predictions = Vector::Random(340);
  Vector gradient(340);
  const long before = allocation_count;
  term.set_data(predictions);
  const double chi2 = term(predictions), chi2_with_gradient = term(predictions, gradient);
  const long after = allocation_count;
  CHECK(chi2 == 0);
  CHECK(chi2_with_gradient == 0);
  CHECK(before > 0);
  CHECK(after == before);
}
#endif

TEST_CASE("threads share priors, data sets and factorisations") {
  const std::vector<Dataset> datasets = build_two_datasets();
  const ProfiledChi2 term(prior, datasets, PenaltyUnit::chi2);
  Vector predictions(340);
  predictions << datasets[0].predictions().view().row(0).transpose(),
      datasets[1].predictions().view().row(0).transpose();
  std::atomic<int> success_count{0};
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      const ProfileResult result = profile(prior, datasets, {Approximation::linear, {}});
      ReweightOptions options;
      options.n_replicas = 40000;
      const bool is_close = (reweight(prior, datasets, options, {2, {}}).w - result.w).norm() < 0.1;
      success_count +=
          is_close && std::abs(ProfiledChi2(term)(predictions) - result.chi2_after - result.penalty) < 1e-9;
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(success_count == 4);
}
