#include "data/split_covariance.hpp"

#include "numerics/factors.hpp"

namespace pdfreweight {
namespace {

Vector stack_uncorrelated(const CovarianceTerms& terms) {
  Vector errors(terms.size());
  for (const auto& [data, first, scale] : terms.parts)
    errors.segment(first, data->n_points()) = std::sqrt(scale) * data->errors().uncorrelated;
  return errors;
}

}  // namespace

void SplitCovariance::select_dense_points(const CovarianceTerms& terms) {
  dense_points_.clear();
  for (const auto& [data, first, scale] : terms.parts) {
    if (!data->errors().covariance.empty()) return dense_points_.clear();
    for (Index i = 0; i < data->n_points(); ++i) {
      if (lacks_uncorrelated(data->errors().uncorrelated[i], data->correlated_variance()[i]))
        dense_points_.push_back(first + i);
    }
  }
  // Below this size a dense factor is no more expensive, and it is also tested for noise in all points.
  if (terms.size() < 64 + 2 * (Index(dense_points_.size()) + terms.systematics.cols())) dense_points_.clear();
}

/// The terms of C_KK. They point into `storage`.
CovarianceTerms SplitCovariance::build_dense_terms(const CovarianceTerms& terms,
                                                   std::vector<Dataset>& storage) const {
  CovarianceTerms dense_terms{{}, select_rows(terms.systematics.view(), dense_points_)};
  storage.reserve(terms.parts.size());
  Index count = 0;
  for (const auto& [data, first, scale] : terms.parts) {
    std::vector<Index> points;
    for (const Index i : dense_points_) {
      if (first <= i && i < first + data->n_points()) points.push_back(i - first);
    }
    if (points.empty()) continue;
    Errors errors;
    errors.uncorrelated = data->errors().uncorrelated(points);
    errors.correlated = select_rows(data->errors().correlated.view(), points);
    const Vector values = data->values()(points);
    storage.emplace_back(data->name(), values, Matrix(values.transpose()), std::move(errors));
    dense_terms.parts.push_back({&storage.back(), std::exchange(count, count + values.size()), scale});
  }
  return dense_terms;
}

std::optional<CovarianceDefect> SplitCovariance::factorise(const CovarianceTerms& terms,
                                                           const std::string& label,
                                                           const Execution& execution, double min_pivot) {
  select_dense_points(terms);
  check_dense_size(label, is_split() ? Index(dense_points_.size()) : terms.size());
  if (!is_split()) return dense_.factorise(terms, execution, min_pivot);
  std::vector<Dataset> storage;
  auto defect = dense_.factorise(build_dense_terms(terms, storage), execution, min_pivot);
  if (defect) {
    defect->point = dense_points_[defect->point];
  } else {
    condition_other_points(terms, execution);
  }
  return defect;
}

Vector SplitCovariance::project(const CovarianceTerms& terms, const Execution& execution) {
  if (!is_split()) return dense_.project(terms, execution);
  std::vector<Dataset> storage;
  Vector shares = Vector::Zero(terms.size());
  shares(dense_points_) = dense_.project(build_dense_terms(terms, storage), execution);
  condition_other_points(terms, execution);
  return shares;
}

void SplitCovariance::condition_other_points(const CovarianceTerms& terms, const Execution& execution) {
  const Index n = terms.size(), n_dense = Index(dense_points_.size()), n_sources = terms.systematics.cols(),
              n_latent = n_sources + n_dense;
  const Vector errors = stack_uncorrelated(terms);
  inverse_errors_ = errors.cwiseInverse();
  // With sigma_K as further systematics, the rows of G are orthonormal. 1 - G^T G is then a projector, and
  // its own square root.
  Matrix dense_shifts = Matrix::Zero(n_dense, n_latent), g(dense_.n_modes(), n_latent);
  for (Index k = 0; k < n_dense; ++k) {
    const Index i = dense_points_[k];
    dense_shifts.row(k).head(n_sources) = terms.systematics.view().row(i);
    dense_shifts(k, n_sources + k) = errors[i];
    inverse_errors_[i] = 0;
  }
  dense_.whiten(dense_shifts, g, execution);
  shifts_.setZero(n, n_latent);
  shifts_.leftCols(n_sources) = inverse_errors_.asDiagonal() * terms.systematics.view();
  mean_shifts_ = multiply_matrices(shifts_, transpose_matrix(g), execution);
  multiply_add(shifts_, -1, mean_shifts_, g);

  Matrix rows(n + n_latent, n_latent);
  rows.topRows(n) = shifts_;
  rows.bottomRows(n_latent).setIdentity();
  const Matrix factor =
      compute_variance_factor(compute_triangular_factor(std::move(rows), execution), execution);
  gain_ =
      multiply_matrices(multiply_matrices(shifts_, transpose_matrix(factor), execution), factor, execution);
}

void SplitCovariance::whiten(const MatrixView& x, MatrixSpan z, const Execution& execution) const {
  if (!is_split()) return dense_.whiten(x, z, execution);
  MatrixSpan dense_z = z.topRows(dense_.n_modes()), y = z.middleRows(dense_.n_modes(), x.rows()),
             t = z.bottomRows(shifts_.cols()), dense_x = y.topRows(Index(dense_points_.size()));
  for (Index k = 0; k < dense_x.rows(); ++k) dense_x.row(k) = x.row(dense_points_[k]);
  dense_.whiten(dense_x, dense_z, execution);
  y = inverse_errors_.asDiagonal() * x;
  multiply_add(y, -1, mean_shifts_, dense_z);
  t.setZero();
  transposed_multiply_add(t, 1, gain_, y);
  multiply_add(y, -1, shifts_, t);
}

// `weighted` has at least twice as many rows as K, so it holds the intermediate results.
void SplitCovariance::whiten_transposed(const MatrixView& z, MatrixSpan weighted) const {
  if (!is_split()) return dense_.whiten_transposed(z, weighted);
  const auto y = z.middleRows(dense_.n_modes(), weighted.rows());
  MatrixSpan dense_z = weighted.bottomRows(dense_.n_modes());
  dense_z = z.topRows(dense_.n_modes());
  transposed_multiply_add(dense_z, -1, mean_shifts_, y);
  Index remaining_count = Index(dense_points_.size());
  dense_.whiten_transposed(dense_z, weighted.topRows(remaining_count));
  for (Index i = weighted.rows(); i-- > 0;) {
    if (remaining_count > 0 && dense_points_[remaining_count - 1] == i) {
      weighted.row(i) = weighted.row(--remaining_count);
    } else {
      weighted.row(i) = inverse_errors_[i] * y.row(i);
    }
  }
}

void SplitCovariance::remove_projected_modes(Matrix& x, const Execution& execution) const {
  if (!is_split()) return dense_.remove_projected_modes(x, execution);
  Matrix dense_x = select_rows(x, dense_points_);
  dense_.remove_projected_modes(dense_x, execution);
  for (Index k = 0; k < dense_x.rows(); ++k) x.row(dense_points_[k]) = dense_x.row(k);
}

Vector SplitCovariance::compute_precision_diagonal(const Execution& execution) const {
  const Index n_dense = dense_.n_modes() + dense_.n_projected_out();
  Matrix unit_vectors = Matrix::Zero(is_split() ? shifts_.rows() : n_dense, n_dense), z(n_modes(), n_dense);
  for (Index k = 0; k < n_dense; ++k) unit_vectors(is_split() ? dense_points_[k] : k, k) = 1;
  whiten(unit_vectors, z, execution);
  if (!is_split()) return compute_squared_column_norms(z);
  Vector diagonal =
      inverse_errors_.array().square() * (1 - gain_.cwiseProduct(shifts_).rowwise().sum().array());
  diagonal(dense_points_) = compute_squared_column_norms(z);
  return diagonal;
}

}  // namespace pdfreweight
