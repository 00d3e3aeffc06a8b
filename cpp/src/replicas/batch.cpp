#include "replicas/batch.hpp"

#include <algorithm>

#include "numerics/dense.hpp"
#include "numerics/random.hpp"

namespace pdfreweight {

Moments::Moments(const Vector& log_weights, Matrix& values, bool covariance)
    : count(double(log_weights.size())), max_log_weight(log_weights.maxCoeff()) {
  const Vector logs = log_weights.array() - max_log_weight;
  Vector roots = logs / 2;
  get_kernels().exp(roots.data(), roots.size());
  const Vector weights = roots.cwiseAbs2();
  weight = weights.sum();
  weighted_log = weights.dot(logs);
  mean = values.transpose() * weights / weight;
  get_kernels().centre_rows(values.data(), values.rows(), values.cols(), mean.data(), roots.data());
  scatter = covariance ? compute_gram(values) : Matrix(compute_squared_column_norms(values).transpose());
}

void Moments::merge(const Moments& other) {
  if (other.count == 0) return;
  if (count == 0) return void(*this = other);
  const double new_max_log_weight = std::max(max_log_weight, other.max_log_weight);
  const double this_scale = std::exp(max_log_weight - new_max_log_weight),
               other_scale = std::exp(other.max_log_weight - new_max_log_weight);
  const double this_weight = this_scale * weight, other_weight = other_scale * other.weight;
  weighted_log = this_scale * weighted_log + this_weight * (max_log_weight - new_max_log_weight) +
                 other_scale * other.weighted_log +
                 other_weight * (other.max_log_weight - new_max_log_weight);
  count += other.count;
  max_log_weight = new_max_log_weight;
  weight = this_weight + other_weight;

  const Vector shift = other.mean - mean;
  const double between_weight = this_weight * other_weight / weight;
  mean = this_weight / weight * mean + other_weight / weight * other.mean;
  scatter = this_scale * scatter + other_scale * other.scatter;
  if (scatter.rows() == 1) {
    scatter.row(0) += between_weight * shift.cwiseAbs2();
  } else {
    for (Index i = 0; i < scatter.rows(); ++i) scatter.row(i) += between_weight * shift[i] * shift;
  }
}

void PrioritySample::insert(Item item, const double* values) {
  const auto has_higher_priority = [](const Item& a, const Item& b) {
    return a.log_priority > b.log_priority;
  };
  if (Index(heap_.size()) > capacity_) {
    std::pop_heap(heap_.begin(), heap_.end(), has_higher_priority);
    item.row = heap_.back().row;
    heap_.back() = item;
    std::copy_n(values, n_values_, values_.begin() + item.row * n_values_);
  } else {
    item.row = Index(heap_.size());
    heap_.push_back(item);
    values_.insert(values_.end(), values, values + n_values_);
  }
  std::push_heap(heap_.begin(), heap_.end(), has_higher_priority);
  if (Index(heap_.size()) > capacity_) threshold_ = heap_[0].log_priority;
}

void PrioritySample::merge(const PrioritySample& other) {
  for (const Item& item : other.heap_) {
    offer_item(item.log_priority, item.log_weight, item.replica, other.values_.data() + item.row * n_values_);
  }
}

void ReplicaBatch::add(const WeightRule& rule, bool covariance, Index first, Index step, const Vector& chi2,
                       Matrix& values) {
  const Index n = chi2.size();
  const Vector log_weights = rule.log_weights(chi2);
  Vector log_uniform(n), log_alpha_weights = Vector::Zero(n);
  for (Index i = 0; i < n; ++i) log_uniform[i] = generate_uniform(std::uint64_t(first + i * step));
  get_kernels().log(log_uniform.data(), n);
  // A replica's integral over alpha is proportional to chi2^-((n_data - 1) / 2), which the chi-squared
  // formula cancels.
  if (rule.formula == WeightFormula::giele_keller) {
    log_alpha_weights = chi2.cwiseAbs();
    get_kernels().log(log_alpha_weights.data(), n);
    log_alpha_weights *= (1 - rule.n_data) / 2;
  }
  for (Index i = 0; i < n; ++i) {
    const double replica = double(first + i * step);
    sample.offer_item(log_weights[i] - log_uniform[i], log_weights[i], replica,
                      values.data() + i * values.cols());
    alpha_sample.offer_item(log_alpha_weights[i] - log_uniform[i], log_alpha_weights[i], replica, &chi2[i]);
  }
  moments.merge(Moments(log_weights, values, covariance));
}

void ReplicaBatch::merge(const ReplicaBatch& other) {
  moments.merge(other.moments);
  sample.merge(other.sample);
  alpha_sample.merge(other.alpha_sample);
}

}  // namespace pdfreweight
