// The nuisance parameters, shifted data and pulls at a given v.
#include <algorithm>

#include "data/likelihood.hpp"
#include "numerics/parallel.hpp"

namespace pdfreweight {
namespace {

DatasetFit allocate_fit(const Dataset& data, Vector predictions_after) {
  const Index n = data.n_points();
  DatasetFit fit{data.name(), data.weight(), 0,        0, Vector(n), std::move(predictions_after),
                 Vector(n),   Vector(n),     Vector(n)};
  fit.n_data = data.n_data();
  return fit;
}

}  // namespace

Nuisances Likelihood::build_nuisances() const {
  Nuisances result;
  result.names.resize(n_nuisances_);
  for (const Block& block : blocks_) {
    for (std::size_t j = 0; j < block.rows.size(); ++j)
      result.names[block.rows[j]] = block.data->errors().source_names[block.order[j]];
  }
  result.shared.resize(n_unshared_, false);
  result.shared.resize(result.names.size(), true);
  return result;
}

Vector Likelihood::compute_nuisance_values(const Block& block, const Vector& v) const {
  Vector s(block.rows.size());
  // Each run of consecutive rows is one product.
  for (Index first = 0, end = 0; first < s.size(); first = end) {
    while (end < s.size() && block.rows[end] - block.rows[first] == end - first) ++end;
    get_kernels().multiply_vector(nuisance_response_.row(block.rows[first]).data(), v.size(), end - first,
                                  v.size(), v.data(), s.data() + first);
  }
  return s;
}

/// Each shared s^2 is divided equally among its data sets, and then among their blocks. `s` holds the block's
/// nuisance parameters.
double Likelihood::compute_shared_penalty(const Block& block, const Vector& s) const {
  const Index n_local = block.whitening.n_local();
  double sum = 0;
  for (std::size_t j = 0; j < block.shared.size(); ++j) {
    const double divisor = double(shared_[block.shared[j]].datasets.size()) * double(block.block_counts[j]);
    sum += std::pow(s[n_local + Index(j)], 2) / divisor;
  }
  return sum;
}

double Likelihood::compute_nuisance_penalty(std::size_t dataset, const Vector& v) const {
  double penalty = 0;
  for (std::size_t b = datasets_[dataset].first_block; b < datasets_[dataset].end_block; ++b) {
    const Block& block = blocks_[b];
    const Vector s = compute_nuisance_values(block, v);
    penalty += s.head(block.whitening.n_local()).squaredNorm() +
               (block.group ? compute_member_penalty(block, v) : compute_shared_penalty(block, s));
  }
  return penalty;
}

DatasetFit Likelihood::describe_fit(std::size_t dataset, Vector predictions_after, const Vector& v_before,
                                    const Vector& v_after, const Execution& execution) const {
  const auto& [data, first_block, end_block, parts] = datasets_[dataset];
  if (!parts)
    return describe_block(blocks_[first_block], std::move(predictions_after), v_before, v_after, execution);
  DatasetFit fit = allocate_fit(*data, std::move(predictions_after));
  for (std::size_t b = first_block; b < end_block; ++b) {
    const Index first = blocks_[b].first_point - blocks_[first_block].first_point,
                n = blocks_[b].data->n_points();
    const DatasetFit part =
        describe_block(blocks_[b], fit.theory_after.segment(first, n), v_before, v_after, execution);
    for (const auto array : {&DatasetFit::theory_before, &DatasetFit::shifted_data,
                             &DatasetFit::remaining_errors, &DatasetFit::pulls})
      (fit.*array).segment(first, n) = part.*array;
    fit.chi2_before += part.chi2_before;
    fit.chi2_after += part.chi2_after;
    fit.n_projected_out += part.n_projected_out;
  }
  return fit;
}

DatasetFit Likelihood::describe_block(const Block& block, Vector predictions_after, const Vector& v_before,
                                      const Vector& v_after, const Execution& execution) const {
  const Dataset& data = *block.data;
  const Whitening& whitening = block.whitening;
  const SharedMatrix& beta = whitening.systematics();
  const Vector s_before = compute_nuisance_values(block, v_before),
               s_after = compute_nuisance_values(block, v_after);

  const Index n = data.n_points();
  const Errors& errors = data.errors();
  DatasetFit fit = allocate_fit(data, std::move(predictions_after));

  // chi2 is summed from the residuals, because computing it from F would suffer from cancellation.
  constexpr Index chunk_size = 32,
                  task_size = 32 * chunk_size;  // a chunk of beta fits in the L1 cache
  Matrix sums = Matrix::Zero(divide_rounding_up(n, task_size), 2);
  parallel_for_ranges(n, task_size, 0.4 * double(beta.cols()), execution, "", [&](Index start, Index length) {
    for (Index first = start, count; (count = std::min(chunk_size, start + length - first)) > 0;
         first += count) {
      const auto get_chunk = [&](auto&& vector) { return vector.segment(first, count).array(); };
      Eigen::Array<double, Eigen::Dynamic, 1, 0, chunk_size> before(count), after(count);
      get_kernels().multiply_vector(beta.row(first), beta.view().outerStride(), count, beta.cols(),
                                    s_before.data(), before.data());
      get_kernels().multiply_vector(beta.row(first), beta.view().outerStride(), count, beta.cols(),
                                    s_after.data(), after.data());
      get_chunk(fit.theory_before) = get_chunk(data.predictions().view().row(0).transpose());
      get_chunk(fit.shifted_data) = get_chunk(data.values()) + after;
      before = get_chunk(fit.theory_before) - get_chunk(data.values()) - before;
      after = get_chunk(fit.theory_after) - get_chunk(data.values()) - after;
      auto uncertainty = get_chunk(fit.remaining_errors);
      uncertainty = get_chunk(errors.uncorrelated);
      if (whitening.is_dense()) {
        if (!errors.covariance.empty())
          uncertainty = (uncertainty.square() + get_chunk(errors.covariance.view().diagonal())).sqrt();
        get_chunk(fit.pulls) = (uncertainty.square() > 1e-16 * get_chunk(data.correlated_variance()))
                                   .select(after / uncertainty, 0);
      } else {
        get_chunk(fit.pulls) = after * get_chunk(whitening.inverse_errors());
        sums(start / task_size, 0) += (before * get_chunk(whitening.inverse_errors())).square().sum();
        sums(start / task_size, 1) += get_chunk(fit.pulls).square().sum();
      }
    }
  });

  const auto compute_total_chi2 = [&](double point_chi2, const Vector& s, const Vector& v) {
    if (block.group) return compute_member_chi2(block, v);
    const Index n_local = whitening.n_local(), n_shared = whitening.n_shared();
    const double sum = compute_shared_penalty(block, s);
    if (!whitening.is_dense()) return sum + s.head(n_local).squaredNorm() + point_chi2;
    Vector variables(n_shared + v.size());
    variables << -s.tail(n_shared), v;
    return sum + multiply_vector(block.whitened.rightCols(variables.size()), variables).squaredNorm();
  };
  fit.chi2_before = compute_total_chi2(sums.col(0).sum(), s_before, v_before);
  fit.chi2_after = compute_total_chi2(sums.col(1).sum(), s_after, v_after);
  fit.n_projected_out = block.n_projected_out;
  return fit;
}

}  // namespace pdfreweight
