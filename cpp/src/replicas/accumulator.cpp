// Filling, merging and serialising an accumulator. Its statistics are in estimates.cpp.
#include "pdfreweight/accumulator.hpp"

#include <algorithm>

#include "members/checks.hpp"
#include "numerics/dense.hpp"
#include "numerics/parallel.hpp"
#include "replicas/batch.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

// The first cycle_length replicas are assigned to the batches round-robin, so that a few already fill all
// batches. Later ones are assigned in runs of run_length, which is faster.
constexpr Index n_batches = 64, run_length = 256, cycle_length = n_batches * run_length;
constexpr Index max_replicas = Index(1) << 48;
constexpr double state_format = 1;

/// Reads a serialised state sequentially, with bounds checks.
class StateReader {
 public:
  explicit StateReader(const VectorView& state) : state_(state) {}

  const double* read_array(Index count) {
    if (count > state_.size() - position_) throw_invalid_state();
    position_ += count;
    return state_.data() + position_ - count;
  }
  double read_number() { return *read_array(1); }
  Index read_integer(Index max_value) {
    const double value = read_number();
    if (!(value >= 0 && value <= double(max_value)) || value != std::trunc(value)) throw_invalid_state();
    return Index(value);
  }
  void check_complete() const {
    if (position_ != state_.size() || !state_.allFinite()) throw_invalid_state();
  }

 private:
  [[noreturn]] static void throw_invalid_state() {
    throw_input_error("this is not a saved accumulator, or it is damaged");
  }

  const VectorView& state_;
  Index position_ = 0;
};

}  // namespace

Accumulator::Accumulator(WeightRule rule, Index n_values, AccumulatorOptions options)
    : rule_(rule), n_values_(n_values), options_(options), next_replica_(options.first_replica) {
  if (!(rule.divisor > 0 && std::isfinite(rule.divisor)))
    throw_input_error("the divisor is ", rule.divisor, "; it must be positive");
  if (!(rule.n_data >= 0 && rule.n_data < 1e15) ||
      (rule.formula == WeightFormula::chi_squared && rule.n_data == 0)) {
    throw_input_error("n_data is ", rule.n_data, "; give the number of data points");
  }
  if (n_values < 0 || options.sample_size < 1 || options.sample_size > max_replicas ||
      options.first_replica < 0 || options.first_replica > max_replicas) {
    throw_input_error(
        "the number of values and first_replica must not be negative, and sample_size must be positive");
  }
  if (options.covariance && n_values > 2000) {
    throw_input_error("a covariance is kept for at most 2000 values, but there are ", n_values,
                      "; set covariance=False");
  }
  batches_.assign(n_batches, ReplicaBatch(divide_rounding_up(options.sample_size, n_batches), n_values));
}

Accumulator::Accumulator(const Accumulator&) = default;
Accumulator::Accumulator(Accumulator&&) noexcept = default;
Accumulator::~Accumulator() = default;

Accumulator& Accumulator::operator=(Accumulator other) noexcept {
  rule_ = other.rule_, n_values_ = other.n_values_, options_ = other.options_,
  next_replica_ = other.next_replica_;
  batches_.swap(other.batches_);
  return *this;
}

void Accumulator::add(const VectorView& chi2, const MatrixView& values, const Execution& execution) {
  if (values.rows() != chi2.size() || values.cols() != n_values_) {
    throw_input_error("there are ", chi2.size(), " values of chi2, so the values must have the shape (",
                      chi2.size(), ", ", n_values_, "), but have (", values.rows(), ", ", values.cols(), ")");
  }
  for (Index i = 0; i < chi2.size(); ++i) {
    if (!(chi2[i] >= 0 && chi2[i] < 1e200))
      throw_input_error("chi2 is ", chi2[i], " for replica ", i,
                        " of the chunk; it must be finite and not negative");
  }
  check_finite(values, "the chunk", "replica", "value");
  const Index start = next_replica_;
  const auto copy_chunk = [&](Index first, Index step, Vector& chunk_chi2, Matrix& chunk_values) {
    for (Index i = 0, row = first - start; i < chunk_chi2.size(); ++i, row += step) {
      chunk_chi2[i] = chi2[row];
      chunk_values.row(i) = values.row(row);
    }
  };
  // Without progress reports, so that a cancellation cannot leave a chunk partially added.
  add(chi2.size(), copy_chunk, {execution.threads, {}});
}

void Accumulator::add(Index count, const Source& source, const Execution& execution) {
  if (count < 0 || count > max_replicas - next_replica_)
    throw_input_error("cannot add ", count, " replicas; the limit is 2^48");
  const Index start = next_replica_, end_replica = start + count;
  const double nanoseconds_per_item =
      20 + double(n_values_) * (3 + (options_.covariance ? 0.03 * double(n_values_) : 0));
  const Index round_length =
      cycle_length * std::max<Index>(1, Index(2e8 / nanoseconds_per_item) / cycle_length);

  while (next_replica_ < end_replica) {
    const Index begin = next_replica_, end = std::min(end_replica, (begin / round_length + 1) * round_length);
    if (begin > start) report_progress(execution, "weighting replicas", begin - start, count);
    // A batch belongs to one thread at a time, and gets its replicas in order.
    parallel_for(
        n_batches, choose_thread_count(double(end - begin) * nanoseconds_per_item, execution), {}, "",
        [&](Index b, int) {
          Vector chi2;
          Matrix values;
          const auto add_range = [&](Index first, Index step, Index stop) {
            if (first >= stop) return;
            chi2.resize(divide_rounding_up(stop - first, step));
            values.resize(chi2.size(), n_values_);
            source(first, step, chi2, values);
            batches_[b].add(rule_, options_.covariance, first, step, chi2, values);
          };
          add_range(begin + (b - begin % n_batches + n_batches) % n_batches, n_batches,
                    std::min(end, cycle_length));
          for (Index first = std::max<Index>(1, begin / cycle_length) * cycle_length + b * run_length;
               first < end; first += cycle_length) {
            add_range(std::max(first, begin), 1, std::min(first + run_length, end));
          }
        });
    next_replica_ = end;
  }
}

void Accumulator::merge(const Accumulator& other) {
  if (&other == this) throw_input_error("an accumulator cannot be merged with itself");
  if (other.rule_.formula != rule_.formula || other.rule_.n_data != rule_.n_data ||
      other.rule_.divisor != rule_.divisor || other.n_values_ != n_values_ ||
      other.options_.covariance != options_.covariance ||
      other.options_.sample_size != options_.sample_size) {
    throw_input_error(
        "the accumulators differ in their weights, their number of values or their options, and cannot be "
        "merged");
  }
  for (Index b = 0; b < n_batches; ++b) batches_[b].merge(other.batches_[b]);
  next_replica_ = std::max(next_replica_, other.next_replica_);
}

Accumulator Accumulator::mapped(const VectorView& offset, const MatrixView& slopes, bool covariance) const {
  if (!options_.covariance || slopes.rows() != n_values_ || slopes.cols() != offset.size()) {
    throw_input_error("mapping needs the covariance, and a row of slopes for each value");
  }
  Accumulator result(rule_, offset.size(), {covariance, options_.sample_size, next_replica_});
  for (Index b = 0; b < n_batches; ++b) {
    const ReplicaBatch& from = batches_[b];
    ReplicaBatch& to = result.batches_[b];
    if (from.moments.count == 0) continue;
    const Matrix spread_times_slopes = multiply_matrices(from.moments.scatter, slopes);
    to.moments = from.moments;
    to.moments.mean = offset + slopes.transpose() * from.moments.mean;
    to.moments.scatter = covariance ? multiply_transposed(slopes, spread_times_slopes)
                                    : Matrix(slopes.cwiseProduct(spread_times_slopes).colwise().sum());
    to.alpha_sample = from.alpha_sample;
    const Matrix values = multiply_matrices(from.sample.values(), slopes).rowwise() + offset.transpose();
    for (const auto& item : from.sample.items()) {
      to.sample.offer_item(item.log_priority, item.log_weight, item.replica, values.row(item.row).data());
    }
  }
  return result;
}

Vector Accumulator::state() const {
  std::vector<double> out{state_format,
                          double(rule_.formula),
                          rule_.n_data,
                          rule_.divisor,
                          double(n_values_),
                          double(options_.covariance),
                          double(options_.sample_size),
                          double(next_replica_)};
  const auto append_array = [&](const auto& array) {
    out.insert(out.end(), array.data(), array.data() + array.size());
  };
  for (const ReplicaBatch& batch : batches_) {
    const Moments& moments = batch.moments;
    out.push_back(moments.count);
    if (moments.count == 0) continue;
    out.insert(out.end(), {moments.max_log_weight, moments.weight, moments.weighted_log});
    append_array(moments.mean);
    append_array(moments.scatter);
    for (const PrioritySample* sample : {&batch.sample, &batch.alpha_sample}) {
      out.push_back(double(sample->items().size()));
      for (const auto& item : sample->items()) {
        out.insert(out.end(), {item.log_priority, item.log_weight, item.replica});
        append_array(sample->values().row(item.row));
      }
    }
  }
  return Eigen::Map<const Vector>(out.data(), Index(out.size()));
}

Accumulator Accumulator::restore(const VectorView& state) {
  StateReader reader(state);
  if (const Index format = reader.read_integer(1000); double(format) != state_format) {
    throw_input_error("this is not a saved accumulator, or it has the format ", format,
                      " of a newer pdfreweight");
  }
  const WeightRule rule{WeightFormula(reader.read_integer(1)), reader.read_number(), reader.read_number()};
  const Index n = reader.read_integer(max_replicas);
  Accumulator result(
      rule, n,
      {reader.read_integer(1) == 1, reader.read_integer(max_replicas), reader.read_integer(max_replicas)});
  for (ReplicaBatch& batch : result.batches_) {
    Moments& moments = batch.moments;
    moments.count = double(reader.read_integer(max_replicas));
    if (moments.count == 0) continue;
    moments.max_log_weight = reader.read_number(), moments.weight = reader.read_number(),
    moments.weighted_log = reader.read_number();
    const Index rows = result.options_.covariance ? n : 1;
    moments.mean = Eigen::Map<const Vector>(reader.read_array(n), n);
    moments.scatter = Eigen::Map<const Matrix>(reader.read_array(rows * n), rows, n);
    for (PrioritySample* sample : {&batch.sample, &batch.alpha_sample}) {
      for (Index remaining_count = reader.read_integer(max_replicas); remaining_count > 0;
           --remaining_count) {
        const double* item = reader.read_array(3 + sample->values().cols());
        sample->offer_item(item[0], item[1], item[2], item + 3);
      }
    }
  }
  reader.check_complete();
  return result;
}

}  // namespace pdfreweight
