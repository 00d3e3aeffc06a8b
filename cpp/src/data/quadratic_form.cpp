#include "data/quadratic_form.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/factors.hpp"
#include "numerics/parallel.hpp"
#include "pdfreweight/errors.hpp"

namespace pdfreweight {

GramForm::GramForm(Index size) : upper_(Matrix::Zero(size, size)), column_scale_(Vector::Zero(size)) {}

GramForm::GramForm(Index n_rows, Index size, const RowSource& source, const Execution& execution) {
  const Index n_slices = divide_rounding_up(n_rows, panel_depth);
  const int threads =
      choose_thread_count(estimate_product_nanoseconds(n_rows, size, size / 2 + 40), execution);
  // For a small `size`, each thread accumulates a private sum over a fixed partition of the rows, so that the
  // result does not depend on timing. For a large one, the threads split each slice instead.
  const int partition_count = size > 768 ? 1 : int(std::clamp<Index>(n_slices, 1, threads));
  std::vector<Matrix> sums(partition_count);
  parallel_for(partition_count, partition_count, execution, "", [&](Index partition, int worker) {
    sums[partition].setZero(size, size);
    Panels slice;
    for (Index i = partition; i < n_slices; i += partition_count) {
      if (worker == 0 && i / partition_count % 16 == 15)
        report_progress(execution, "reducing the data", i, n_slices);
      slice.resize(std::min(panel_depth, n_rows - i * panel_depth), size);
      source(i * panel_depth, slice);
      add_product(sums[partition], 1, slice, slice, Part::upper, threads / partition_count);
    }
  });
  upper_ = std::move(sums[0]);
  for (int partition = 1; partition < partition_count; ++partition) upper_ += sums[partition];
  column_scale_ = upper_.diagonal();
}

void GramForm::add(const GramForm& part, const std::vector<Index>& indices, double weight, const Execution&) {
  const Index n = part.upper_.rows();
  // The trailing variables that are this form's last ones too are added as row segments.
  Index tail = n;
  while (tail > 0 && indices[tail - 1] == upper_.rows() - (n - tail) - 1) --tail;
  for (Index i = 0; i < n; ++i) {
    column_scale_[indices[i]] += weight * part.column_scale_[i];
    for (Index j = i; j < tail; ++j)
      upper_(std::min(indices[i], indices[j]), std::max(indices[i], indices[j])) +=
          weight * part.upper_(i, j);
    const Index count = n - std::max(i, tail);
    upper_.row(indices[i]).tail(count) += weight * part.upper_.row(i).tail(count);
  }
}

Elimination GramForm::eliminate(const Vector& prior, const Execution& execution) {
  const Index n = prior.size(), n_remaining = upper_.rows() - n;
  Elimination result{upper_.topLeftCorner(n, n), upper_.topRightCorner(n, n_remaining)};
  if (n == 0) return result;
  result.root.diagonal() += prior;
  if (factorise_cholesky(result.root, 0, execution))
    throw ConvergenceError("the nuisance parameters cannot be solved for");
  solve_transposed(result.root, result.coupling, execution);
  upper_ = upper_.bottomRightCorner(n_remaining, n_remaining).eval();
  add_upper_gram(upper_, -1, result.coupling, execution);
  column_scale_ = column_scale_.tail(n_remaining).eval();
  return result;
}

Matrix GramForm::compute_factor(const Execution& execution) const {
  return compute_semidefinite_factor(upper_, column_scale_, execution);
}

QrForm::QrForm(Index size) : rows_(0, size) {}

QrForm::QrForm(Index n_rows, Index size, const RowSource& source, const Execution& execution)
    : rows_(0, size) {
  Panels slice;
  for (Index first = 0; first < n_rows; first += 4 * panel_depth) {
    report_progress(execution, "reducing the data", first, n_rows);
    Matrix rows(std::min(4 * panel_depth, n_rows - first), size);
    slice.resize(rows.rows(), size);
    source(first, slice);
    slice.unpack_at(0, rows);
    append_rows(rows, execution);
  }
}

void QrForm::append_rows(const MatrixView& rows, const Execution& execution) {
  rows_.conservativeResize(rows_.rows() + rows.rows(), Eigen::NoChange);
  rows_.bottomRows(rows.rows()) = rows;
  if (rows_.rows() > 4 * rows_.cols()) rows_ = compute_triangular_factor(std::move(rows_), execution);
}

void QrForm::add(const QrForm& part, const std::vector<Index>& indices, double weight,
                 const Execution& execution) {
  Matrix rows = Matrix::Zero(part.rows_.rows(), rows_.cols());
  rows(Eigen::seqN(0, rows.rows()), indices) = std::sqrt(weight) * part.rows_;
  append_rows(rows, execution);
}

Elimination QrForm::eliminate(const Vector& prior, const Execution& execution) {
  const Index n = prior.size(), n_remaining = rows_.cols() - n;
  Matrix prior_rows = Matrix::Zero(n, n + n_remaining);
  prior_rows.diagonal() = prior.cwiseSqrt();
  append_rows(prior_rows, execution);
  rows_ = compute_triangular_factor(std::move(rows_), execution);
  Elimination result{rows_.topLeftCorner(n, n), rows_.topRightCorner(n, n_remaining)};
  rows_ = rows_.bottomRightCorner(rows_.rows() - n, n_remaining).eval();
  return result;
}

Matrix QrForm::compute_factor(const Execution&) const { return rows_; }

}  // namespace pdfreweight
