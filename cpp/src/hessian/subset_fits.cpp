#include "hessian/subset_fits.hpp"

#include <cmath>
#include <unordered_map>

#include "data/stacked.hpp"
#include "hessian/solve.hpp"
#include "numerics/factors.hpp"
#include "numerics/parallel.hpp"

namespace pdfreweight {
namespace {

// Relative to the prior, a larger precision leaves fewer than nine significant digits in a Gram matrix.
constexpr double max_precision = 1e7;

// P cancels for a data set that dominates a direction. The trace of P^-1 - 1 bounds the digits lost.
constexpr double max_variance_growth = 1e5;

using OptionalFits = std::vector<std::optional<SubsetFit>>;

Matrix compute_design_columns(const Design& design, const Dataset& data) {
  Matrix columns(design.chi2_scale.size(), data.n_points());
  design.fill(data, 0, columns);
  return columns;
}

/// Returns the Cholesky factor of a data set's block of C^-1, or an empty matrix if it is inaccurate.
Matrix factorise_precision(Matrix precision, const Dataset& data) {
  if (precision.size() == 0 || factorise_cholesky(precision, 1 / max_precision)) return {};
  // The precision is what the systematics leave of 1 / uncorrelated^2.
  const auto& uncorrelated = data.errors().uncorrelated;
  for (Index i = 0; i < uncorrelated.size(); ++i) {
    const double fraction = std::pow(precision(i, i) * uncorrelated[i], 2) / data.weight();
    if (uncorrelated[i] > 0 && fraction < 1 / max_precision) return {};
  }
  precision.triangularView<Eigen::StrictlyLower>().setZero();
  return precision;
}

/// Whether each data set has a systematic in common with another.
std::vector<bool> find_sharing_datasets(const std::vector<Dataset>& datasets) {
  std::vector<bool> is_sharing(datasets.size());
  std::unordered_map<std::string_view, std::size_t> first_users;
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    for (const std::string& name : datasets[d].errors().source_names) {
      const auto [first_user, is_new] = first_users.emplace(name, d);
      if (!is_new && !name.empty()) is_sharing[d] = is_sharing[first_user->second] = true;
    }
  }
  return is_sharing;
}

/// The closed forms of fit_subsets(). `rows` are (A, b), in the units of the design.
class LinearSubsets {
 public:
  LinearSubsets(const Expansion& expansion, const Matrix& factor, bool needs_minimum,
                const Execution& execution)
      : n_(expansion.size()),
        inverse_scales_(expansion.build_design().chi2_scale.head(n_).cwiseSqrt().cwiseInverse()),
        needs_minimum_(needs_minimum) {
    if (compute_squared_column_norms(scale_slopes(factor)).maxCoeff() > max_precision) return;
    const Objective::Point minimum =
        minimise_factor(expansion, factor, {}, ProfileOptions{}.max_iterations, execution).point;
    root_ = minimum.root * inverse_scales_.asDiagonal();
    powers_ = expansion.compute_powers(minimum.w);
    chi2_ = minimum.value;
    if (needs_minimum) variance_sum_ = compute_variance_factor(root_, execution).squaredNorm();
  }

  bool can_downdate() const { return root_.size() > 0; }

  std::optional<SubsetFit> fit_alone(const Matrix& rows) const {
    const Matrix slopes = transpose_matrix(scale_slopes(rows));
    if (rows.rows() == 0 || slopes.squaredNorm() > max_precision) return {};
    Matrix gram = compute_gram(slopes), residuals = rows.col(n_);
    gram.diagonal().array() += 1;
    const Matrix root = compute_cholesky_factor(std::move(gram));
    solve_transposed(root, residuals);
    SubsetFit fit{{}, residuals.squaredNorm()};
    if (!needs_minimum_) return fit;
    solve_triangular(root, residuals);
    fit.w = -multiply_vector(slopes, residuals.transpose()).cwiseProduct(inverse_scales_);
    fit.constrained_directions = double(rows.rows()) - compute_variance_factor(root, {1, {}}).squaredNorm();
    return fit;
  }

  std::optional<SubsetFit> fit_without(const Matrix& rows) const {
    if (rows.rows() == 0) return {};
    Matrix response = transpose_matrix(scale_slopes(rows));
    solve_transposed(root_, response);
    Matrix remainder = -compute_gram(response);
    remainder.diagonal().array() += 1;
    const Matrix root = compute_cholesky_factor(std::move(remainder));
    if (root.size() == 0) return {};
    const Matrix factor = compute_variance_factor(root, {1, {}});
    if (!(factor.squaredNorm() - double(rows.rows()) < max_variance_growth)) return {};
    const Vector pulls = multiply_vector(factor, multiply_vector(rows, powers_));
    SubsetFit fit{{}, chi2_ - pulls.squaredNorm()};
    if (!needs_minimum_) return fit;
    solve_triangular(root_, response);
    Matrix displacements = transpose_matrix(response);
    solve_transposed(root, displacements);
    fit.w = powers_.head(n_) + (displacements.transpose() * pulls).cwiseProduct(inverse_scales_);
    fit.constrained_directions = double(n_) - variance_sum_ - displacements.squaredNorm();
    return fit;
  }

 private:
  Matrix scale_slopes(const Matrix& rows) const { return rows.leftCols(n_) * inverse_scales_.asDiagonal(); }

  Index n_;
  Vector inverse_scales_, powers_;
  Matrix root_;  ///< of H
  double chi2_ = 0, variance_sum_ = 0;
  bool needs_minimum_;
};

struct ReducedDataset {
  Matrix rows;  ///< (A, b), with no more rows than points or columns
  Index n_points;
};

ReducedDataset reduce_dataset(const Dataset& data, const Design& design) {
  const std::vector<Dataset> single_dataset{data};
  const Execution serial{1, {}};
  if (2 * data.n_points() < design.chi2_scale.size()) {  // whitening is then cheaper than a Gram matrix
    const Likelihood likelihood(single_dataset, {}, serial);
    const Matrix root = factorise_precision(likelihood.compute_precision_block(0, serial), data);
    if (root.size() > 0 && likelihood.n_points() == data.n_points())
      return {multiply_matrices(root, transpose_matrix(compute_design_columns(design, data))), root.rows()};
  }
  const Likelihood likelihood(single_dataset, design, serial);
  return {likelihood.factor(), likelihood.n_points()};
}

/// Sets the fits whose closed form is accurate.
void fit_linear_subsets(const Expansion& expansion, const std::vector<Dataset>& datasets,
                        const Likelihood& likelihood, bool needs_minimum, OptionalFits& alone,
                        OptionalFits& without, const Execution& execution) {
  const Design design = expansion.build_design();
  const LinearSubsets subsets(expansion, likelihood.factor(), needs_minimum, execution);
  const Index n_columns = design.chi2_scale.size(), n_points = count_points(datasets);
  const std::vector<bool> is_sharing = find_sharing_datasets(datasets);

  // Omitting a data set frees each of its predictions. With K = C^-1 and K_dd = U^T U, the rows that it adds
  // to chi2 are therefore U^-T (K X)_d. Unequal weights would also change the prior of a shared systematic.
  std::vector<Index> first_points{0};
  std::optional<double> sharing_weight;
  bool can_downdate_sharing = subsets.can_downdate(), has_small_sharing_dataset = false;
  const auto is_small = [&](const Dataset& data) { return data.n_points() <= 2 * n_columns; };
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    first_points.push_back(first_points.back() + datasets[d].n_points());
    if (!is_sharing[d]) continue;
    can_downdate_sharing &= datasets[d].weight() == sharing_weight.value_or(datasets[d].weight());
    sharing_weight = datasets[d].weight();
    has_small_sharing_dataset |= is_small(datasets[d]);
  }
  Matrix weighted;
  if (can_downdate_sharing && has_small_sharing_dataset) {
    weighted = allocate_matrix(n_columns, n_points);
    for_each_stacked(datasets, [&](const Dataset& data, Index first) {
      design.fill(data, 0, weighted.middleCols(first, data.n_points()));
    });
    weighted = likelihood.apply_precision(std::move(weighted), execution);
  }

  const int threads =
      choose_thread_count(estimate_product_nanoseconds(n_points, n_columns, 2 * n_columns), execution);
  parallel_for(Index(datasets.size()), threads, execution, "leaving out data sets", [&](Index d, int) {
    const Dataset& data = datasets[d];
    auto [rows, point_count] = reduce_dataset(data, design);
    if ((alone[d] = subsets.fit_alone(rows))) alone[d]->n_points = point_count;
    if (!subsets.can_downdate()) return;
    if (is_sharing[d]) {
      if (!can_downdate_sharing || !is_small(data) || point_count != data.n_points()) return;
      const Matrix root = factorise_precision(likelihood.compute_precision_block(d, {1, {}}), data);
      if (root.size() == 0) return;
      rows = transpose_matrix(weighted.middleCols(first_points[d], data.n_points()));
      solve_transposed(root, rows);
    }
    if ((without[d] = subsets.fit_without(rows))) without[d]->n_points = likelihood.n_points() - point_count;
  });
}

}  // namespace

SubsetFits fit_subsets(const Expansion& expansion, const std::vector<Dataset>& datasets,
                       const Likelihood& likelihood, const SubsetMethod& method, const Execution& execution) {
  const std::size_t count = datasets.size();
  OptionalFits alone(count), without(count);
  if (method.is_linear && count > 2)
    fit_linear_subsets(expansion, datasets, likelihood, method.needs_minimum, alone, without, execution);

  const Design design = expansion.build_design();
  const auto fit_factor = [&](const Matrix& factor, Index n_points) {
    SubsetFit fit = method.fit_factor(factor);
    fit.n_points = n_points;
    return fit;
  };
  const auto fit_datasets = [&](const std::vector<Dataset>& subset) {
    if (subset.size() == count) return fit_factor(likelihood.factor(), likelihood.n_points());
    const Likelihood reduced(subset, design, execution);
    return fit_factor(reduced.factor(), reduced.n_points());
  };
  SubsetFits fits;
  for (std::size_t d = 0; d < count; ++d) {
    report_progress(execution, "fitting single data sets", Index(d), Index(count));
    fits.alone.push_back(alone[d] ? std::move(*alone[d]) : fit_datasets({datasets[d]}));
  }

  // A refit takes one pass over the data, and for_each_left_out log2(count) passes. Only the latter keeps the
  // projected modes of the other data sets.
  const auto refit_count = std::count(without.begin(), without.end(), std::nullopt);
  const bool has_projection = std::any_of(datasets.begin(), datasets.end(),
                                          [](const Dataset& data) { return data.errors().project; });
  if (refit_count > 0 && (has_projection || double(refit_count) > std::log2(count))) {
    const auto add_fit = [&](std::size_t d, const Matrix& factor, Index n_points) {
      if (!without[d]) without[d] = fit_factor(factor, n_points);
    };
    likelihood.for_each_left_out(design, add_fit, execution);
  }
  for (std::size_t d = 0; d < count; ++d) {
    if (!without[d]) {
      std::vector<Dataset> others = datasets;
      others.erase(others.begin() + Index(d));
      without[d] = fit_datasets(others);
    }
    fits.without.push_back(std::move(*without[d]));
  }
  return fits;
}

}  // namespace pdfreweight
