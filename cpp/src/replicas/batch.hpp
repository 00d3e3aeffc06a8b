// The accumulator's state for one batch of replicas.
#pragma once

#include <cmath>
#include <vector>

#include "pdfreweight/accumulator.hpp"

namespace pdfreweight {

/// Weighted sums, with the weights divided by exp(max_log_weight).
struct Moments {
  double count = 0;
  double max_log_weight = 0;
  double weight = 0;
  double weighted_log = 0;  ///< the sum of w ln w
  Vector mean;
  Matrix scatter;  ///< the sum of w (x - mean) (x - mean)^T, or one row with its diagonal

  Moments() = default;

  /// Overwrites `values`.
  Moments(const Vector& log_weights, Matrix& values, bool covariance);

  /// Chan's update, which never subtracts large sums.
  void merge(const Moments& other);
};

/// Priority sampling (Duffield, Lund and Thorup, 2007). Each item gets the priority w / u, with u uniform,
/// and the highest are kept. If each kept item's weight is raised to the highest discarded priority, sums
/// over them are unbiased. The sample does not depend on the insertion order.
class PrioritySample {
 public:
  struct Item {
    double log_priority, log_weight, replica;
    Index row;
  };

  PrioritySample(Index capacity, Index n_values) : capacity_(capacity), n_values_(n_values) {}

  void offer_item(double log_priority, double log_weight, double replica, const double* values) {
    if (log_priority > threshold_) insert({log_priority, log_weight, replica, 0}, values);
  }
  void merge(const PrioritySample& other);

  /// The stored items. Once the sample is full, the first one only defines the threshold.
  const std::vector<Item>& items() const { return heap_; }
  Eigen::Map<const Matrix> values() const { return {values_.data(), Index(heap_.size()), n_values_}; }

  /// The item's log-weight in estimates; -infinity for the item that defines the threshold.
  double compute_effective_log_weight(const Item& item) const {
    return item.log_priority == threshold_ && &item == heap_.data() ? -HUGE_VAL
                                                                    : std::max(item.log_weight, threshold_);
  }

 private:
  void insert(Item item, const double* values);

  Index capacity_, n_values_;
  double threshold_ = -HUGE_VAL;
  std::vector<Item> heap_;
  std::vector<double> values_;
};

class ReplicaBatch {
 public:
  ReplicaBatch(Index capacity, Index n_values) : sample(capacity, n_values), alpha_sample(capacity, 1) {}

  /// Adds the replicas first, first + step, ... Overwrites `values`.
  void add(const WeightRule& rule, bool covariance, Index first, Index step, const Vector& chi2,
           Matrix& values);
  void merge(const ReplicaBatch& other);

  Moments moments;
  PrioritySample sample;

  /// Values of chi2, weighted by their contribution to P(alpha).
  PrioritySample alpha_sample;
};

}  // namespace pdfreweight
