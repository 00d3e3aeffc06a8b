// An accumulator's statistics, with their Monte Carlo errors.
#include <algorithm>
#include <numeric>

#include "numerics/kernels.hpp"
#include "replicas/batch.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// Returns `statistic` of the merged `parts`, with its leave-one-out jackknife error.
template <class Statistic>
Estimate compute_jackknife(const std::vector<const Moments*>& parts, Statistic statistic) {
  const std::size_t n = parts.size();
  std::vector<Moments> suffix_moments(n + 1);  // merged parts[i..n), to avoid subtraction
  for (std::size_t i = n; i-- > 0;) (suffix_moments[i] = suffix_moments[i + 1]).merge(*parts[i]);
  const Matrix value = statistic(suffix_moments[0]);
  if (n < 2) return {value, Matrix::Constant(value.rows(), value.cols(), HUGE_VAL)};

  Matrix sum = Matrix::Zero(value.rows(), value.cols()), squares = sum;
  Moments prefix_moments;
  for (std::size_t i = 0; i < n; prefix_moments.merge(*parts[i++])) {
    suffix_moments[i + 1].merge(prefix_moments);
    const Matrix change = statistic(suffix_moments[i + 1]) - value;
    sum += change;
    squares += change.cwiseAbs2();
  }
  return {value, ((squares - sum.cwiseAbs2() / double(n)) * (1 - 1 / double(n))).cwiseMax(0).cwiseSqrt()};
}

template <class Statistic>
Estimate compute_jackknife(const std::vector<ReplicaBatch>& batches, Statistic statistic) {
  std::vector<const Moments*> parts;
  for (const ReplicaBatch& batch : batches) {
    if (batch.moments.count > 0) parts.push_back(&batch.moments);
  }
  return compute_jackknife(parts, statistic);
}

/// For a `statistic` that does not read the scatter matrix, which is expensive to merge.
template <class Statistic>
Estimate compute_jackknife_without_scatter(const std::vector<ReplicaBatch>& batches, Statistic statistic) {
  std::vector<ReplicaBatch> reduced_batches(batches.size(), ReplicaBatch(0, 0));
  for (std::size_t b = 0; b < batches.size(); ++b) {
    const Moments& from = batches[b].moments;
    Moments& to = reduced_batches[b].moments;
    to.count = from.count, to.max_log_weight = from.max_log_weight, to.weight = from.weight,
    to.weighted_log = from.weighted_log;
    to.mean = from.mean;
  }
  return compute_jackknife(reduced_batches, statistic);
}

Matrix get_mean_row(const Moments& moments) { return moments.mean.transpose(); }

/// The weighted mean of function(values, row) over the sample `sample_field`. `function` fills a row of
/// `size` entries for each item.
template <class Function>
Estimate compute_sample_mean(const std::vector<ReplicaBatch>& batches,
                             PrioritySample ReplicaBatch::* sample_field, Index size, Function function) {
  std::vector<Moments> moments;
  for (const ReplicaBatch& batch : batches) {
    const PrioritySample& sample = batch.*sample_field;
    if (sample.items().empty()) continue;
    Vector log_weights(sample.items().size());
    Matrix rows(log_weights.size(), size);
    for (const auto& item : sample.items()) {
      log_weights[item.row] = std::max(sample.compute_effective_log_weight(item), -1e300);
      function(sample.values().row(item.row).data(), rows.row(item.row).data());
    }
    moments.emplace_back(log_weights, rows, false);
  }
  std::vector<const Moments*> parts;
  for (const Moments& part : moments) parts.push_back(&part);
  return compute_jackknife(parts, get_mean_row);
}

/// One column of a sample, in ascending order.
class Distribution {
 public:
  Distribution(const Accumulator::Sample& sample, Index column) {
    for (Index i = 0; i < sample.weights.size(); ++i) {
      if (sample.weights[i] > 0) steps_.emplace_back(sample.values(i, column), sample.weights[i]);
    }
    std::sort(steps_.begin(), steps_.end());
    for (std::size_t i = 1; i < steps_.size(); ++i) steps_[i].second += steps_[i - 1].second;
  }

  double find_quantile(double probability) const {
    const auto is_below = [&](const auto& step) { return step.second < probability - 1e-12; };
    return std::partition_point(steps_.begin(), steps_.end() - 1, is_below)->first;
  }

 private:
  std::vector<std::pair<double, double>> steps_;  ///< the value and the cumulative weight
};

}  // namespace

Index Accumulator::n_replicas() const {
  double count = 0;
  for (const ReplicaBatch& batch : batches_) count += batch.moments.count;
  return Index(count);
}

void Accumulator::check_not_empty() const {
  if (n_replicas() == 0) throw_input_error("the accumulator has no replicas yet");
}

Estimate Accumulator::n_eff() const {
  check_not_empty();
  // The jackknife needs a quantity that does not grow with the number of replicas.
  const Estimate fraction = compute_jackknife_without_scatter(batches_, [](const Moments& m) {
    return Matrix::Constant(1, 1, m.weight * std::exp(-m.weighted_log / m.weight) / m.count).eval();
  });
  return {fraction.value * double(n_replicas()), fraction.mc_error * double(n_replicas())};
}

Estimate Accumulator::mean() const {
  check_not_empty();
  return compute_jackknife_without_scatter(batches_, get_mean_row);
}

Estimate Accumulator::standard_deviation() const {
  check_not_empty();
  return compute_jackknife(batches_, [](const Moments& m) -> Matrix {
    const Matrix squares = m.scatter.rows() == 1 ? m.scatter : Matrix(m.scatter.diagonal().transpose());
    return (squares / m.weight).cwiseMax(0).cwiseSqrt();
  });
}

Estimate Accumulator::covariance() const {
  check_not_empty();
  if (!options_.covariance) throw_input_error("the covariance was not kept; set covariance=True");
  return compute_jackknife(batches_, [](const Moments& m) -> Matrix { return m.scatter / m.weight; });
}

Estimate Accumulator::penalty(const VectorView& curvatures) const {
  check_not_empty();
  if (curvatures.size() > n_values_)
    throw_input_error("there are ", curvatures.size(), " tolerances for ", n_values_, " values");
  return compute_jackknife_without_scatter(batches_, [&](const Moments& m) {
    return Matrix::Constant(1, 1, curvatures.dot(m.mean.head(curvatures.size()).cwiseAbs2())).eval();
  });
}

Accumulator::Sample Accumulator::sample() const {
  check_not_empty();
  struct Entry {
    double replica, log_weight;
    const double* values;
  };
  std::vector<Entry> entries;
  for (const ReplicaBatch& batch : batches_) {
    for (const auto& item : batch.sample.items()) {
      entries.push_back({item.replica, batch.sample.compute_effective_log_weight(item),
                         batch.sample.values().row(item.row).data()});
    }
  }
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.replica < b.replica; });
  Sample result{Vector(entries.size()), Matrix(entries.size(), n_values_)};
  for (Index i = 0; i < result.weights.size(); ++i) {
    result.weights[i] = entries[i].log_weight;
    std::copy_n(entries[i].values, n_values_, result.values.row(i).data());
  }
  result.weights.array() -= result.weights.maxCoeff();
  get_kernels().exp(result.weights.data(), result.weights.size());
  result.weights /= result.weights.sum();
  return result;
}

Estimate Accumulator::quantiles(const VectorView& probabilities) const {
  for (const double p : probabilities) {
    if (!(p >= 0 && p <= 1)) throw_input_error("a probability is ", p, "; it must lie between 0 and 1");
  }
  const Sample retained_sample = sample();
  const Index n = probabilities.size();
  Estimate result{Matrix(n, n_values_), Matrix(n, n_values_)};
  for (Index j = 0; j < n_values_; ++j) {
    const Distribution distribution(retained_sample, j);
    for (Index i = 0; i < n; ++i) result.value(i, j) = distribution.find_quantile(probabilities[i]);
    // The jackknife is inconsistent for a quantile, so it is applied to the cumulative weight at the quantile
    // (Woodruff, 1952).
    const Matrix errors = compute_sample_mean(batches_, &ReplicaBatch::sample, n,
                                              [&](const double* values, double* indicators) {
                                                for (Index i = 0; i < n; ++i)
                                                  indicators[i] = values[j] <= result.value(i, j);
                                              })
                              .mc_error;
    for (Index i = 0; i < n; ++i) {
      const double p = probabilities[i], error = errors(0, i);
      result.mc_error(i, j) =
          std::isinf(error)
              ? error
              : (distribution.find_quantile(p + error) - distribution.find_quantile(p - error)) / 2;
    }
  }
  return result;
}

Estimate Accumulator::alpha_density(const VectorView& alphas) const {
  check_not_empty();
  if (rule_.n_data < 2) throw_input_error("P(alpha) needs n_data, with at least 2 points");
  if (!(alphas.array() > 0).all() || !alphas.allFinite())
    throw_input_error("alpha must be positive and finite");
  // One replica gives 2 t^k exp(-t) / (alpha Gamma(k)), with t = chi2 / 2 alpha^2 and k = (n_data - 1) / 2.
  const double k = (rule_.n_data - 1) / 2;
  const Vector curvature = 0.5 * alphas.cwiseAbs2().cwiseInverse();
  int sign = 0;  // std::lgamma would write it to a global variable
  const Vector constant = k * curvature.array().log() - alphas.array().log() + (M_LN2 - lgamma_r(k, &sign));
  return compute_sample_mean(batches_, &ReplicaBatch::alpha_sample, alphas.size(),
                             [&](const double* chi2, double* density) {
                               Eigen::Map<Vector>(density, alphas.size()) =
                                   (constant - *chi2 * curvature).array() + k * std::log(*chi2);
                               get_kernels().exp(density, alphas.size());
                             });
}

}  // namespace pdfreweight
