#include "numerics/factors.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <limits>

#include "numerics/parallel.hpp"

namespace pdfreweight {
namespace {

Eigen::Map<Vector> map_as_vector(MatrixSpan b) { return {b.data(), b.rows()}; }

/// Solves u^T x = b in place for at most panel_depth rows, and leaves x in `solved` as well.
void solve_rows(const MatrixView& u, MatrixSpan b, Panels& solved, const Execution& execution) {
  Panels triangle;
  triangle.pack(u);
  solved.resize(b.rows(), b.cols());
  parallel_for_ranges(b.cols(), columns_per_task, estimate_product_nanoseconds(b.rows(), b.rows(), 1),
                      execution, "", [&](Index first, Index count) {
                        solved.pack_at(first, b.middleCols(first, count));
                        for (Index j = first; j < first + count; j += get_kernels().width) {
                          get_kernels().solve_panel(b.rows(), triangle.panel_at(0), solved.panel_at(j));
                        }
                        solved.unpack_at(first, b.middleCols(first, count));
                      });
}

std::optional<Index> factorise_unblocked(MatrixSpan c, const double* min_pivots) {
  const Kernels& kernel = get_kernels();
  const Index n = c.rows();
  for (Index i = 0; i < n; ++i) {
    double* row = &c(i, 0);
    kernel.add_rows(-1, &c(0, i), c.outerStride(), i, n - i, &c(0, i), c.outerStride(), nullptr, row + i);
    if (!(row[i] > min_pivots[i])) return i;
    const double reciprocal = std::sqrt(row[i]) * (1 / row[i]);
    for (Index j = i; j < n; ++j) row[j] *= reciprocal;
  }
  return std::nullopt;
}

std::optional<Index> factorise_blocked(MatrixSpan c, const double* min_pivots, const Execution& execution) {
  const Index n = c.rows();
  if (n <= 64) return factorise_unblocked(c, min_pivots);
  const Index step = n > 2 * panel_depth ? panel_depth : 24;
  Panels rows;
  for (Index first = 0; first < n; first += step) {
    if (step == panel_depth) report_progress(execution, "factorising the covariance", first, n);
    const Index count = std::min(step, n - first), rest = n - first - count;
    MatrixSpan diagonal = c.block(first, first, count, count);
    if (const auto failed_row = factorise_blocked(diagonal, min_pivots + first, execution))
      return first + *failed_row;
    if (rest == 0) break;
    solve_rows(diagonal, c.block(first, first + count, count, rest), rows, execution);
    add_product(c.bottomRightCorner(rest, rest), -1, rows, rows, Part::upper,
                choose_thread_count(estimate_product_nanoseconds(rest, rest / 2, count), execution));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Index> factorise_cholesky(MatrixSpan c, double min_pivot, const Execution& execution) {
  const Vector min_pivots = min_pivot * c.diagonal().cwiseAbs();
  return factorise_blocked(c, min_pivots.data(), execution);
}

Matrix compute_cholesky_factor(Matrix c, const Execution& execution) {
  return factorise_cholesky(c, 0, execution) ? Matrix() : std::move(c);
}

// With e = c - u^T u and v^T v = 1 + u^-T e u^-1, the better factor is v u. For e, u is split into h + l,
// where h has so few bits that h^T h is exact (Ozaki, Ogita, Oishi and Rump, 2012).
bool refine_cholesky(Matrix c, Matrix& u, const Execution& execution) {
  u.triangularView<Eigen::StrictlyLower>().setZero();
  c.triangularView<Eigen::StrictlyLower>() = c.transpose();
  const Vector rounding_shifts =
      c.diagonal().unaryExpr([](double x) { return std::ldexp(1.5, std::ilogb(x) / 2 + 28); });
  Matrix part = (u.rowwise() + rounding_shifts.transpose()).rowwise() - rounding_shifts.transpose();
  c -= compute_gram(part, execution);
  part = multiply_transposed(Matrix(u - part), Matrix(u + part), execution);
  c -= (part + part.transpose()) / 2;
  solve_transposed(u, c, execution);
  c.transposeInPlace();
  solve_transposed(u, c, execution);
  c.diagonal().array() += 1;
  if (factorise_cholesky(c, 0, execution)) return false;
  c.triangularView<Eigen::StrictlyLower>().setZero();
  u = multiply_matrices(c, u, execution);
  return true;
}

void solve_transposed(const MatrixView& u, MatrixSpan b, const Execution& execution) {
  const Index n = u.rows();
  if (is_vector(b)) {
    auto x = map_as_vector(b);
    for (Index i = 0; i < n; ++i)
      x.tail(n - i - 1) -= (x[i] *= 1 / u(i, i)) * u.row(i).tail(n - i - 1).transpose();
    return;
  }
  Panels solved;
  for (Index first = 0; first < n; first += panel_depth) {
    if (first > 0) report_progress(execution, "solving", first, n);
    const Index count = std::min(panel_depth, n - first), below = first + count;
    solve_rows(u.block(first, first, count, count), b.middleRows(first, count), solved, execution);
    if (below == n) break;
    parallel_for_ranges(n - below, columns_per_task, estimate_product_nanoseconds(count, b.cols() + 20, 1),
                        execution, "", [&](Index top, Index height) {
                          Panels coupling;
                          coupling.pack(u.block(first, below + top, count, height));
                          add_product(b.middleRows(below + top, height), -1, coupling, solved);
                        });
  }
}

Matrix compute_variance_factor(const Matrix& root, const Execution& execution) {
  Matrix factor = Vector::Ones(root.rows()).asDiagonal();  // Eigen's Identity is not vectorised
  // The factor is triangular, so later columns need only a trailing block of `root`.
  const Index n = root.rows(), step = std::max<Index>(48, divide_rounding_up(n, 96) * 24);
  for (Index first = 0; first < n; first += step) {
    solve_transposed(root.bottomRightCorner(n - first, n - first),
                     factor.block(first, first, n - first, std::min(step, n - first)), execution);
  }
  return factor;
}

void solve_triangular(const MatrixView& u, MatrixSpan b, const Execution& execution) {
  if (is_vector(b)) {
    const auto dot = get_kernels().dot;
    for (Index n = u.rows(), i = n; i-- > 0;)
      b(i, 0) = (b(i, 0) - dot(u.row(i).data() + i + 1, b.data() + i + 1, n - i - 1)) * (1 / u(i, i));
    return;
  }
  if (b.cols() > columns_per_task) {
    return parallel_for_ranges(
        b.cols(), columns_per_task, estimate_product_nanoseconds(u.rows(), u.rows(), 1), execution, "solving",
        [&](Index first, Index count) { solve_triangular(u, b.middleCols(first, count)); });
  }
  const Index step = 24;
  for (Index end = u.rows(); end > 0; end -= step) {
    const Index first = std::max<Index>(0, end - step), n_solved = u.rows() - end;
    multiply_add(b.middleRows(first, end - first), -1, u.block(first, end, end - first, n_solved),
                 b.bottomRows(n_solved));
    for (Index i = end; i-- > first;) {
      for (Index j = i + 1; j < end; ++j) b.row(i) -= u(i, j) * b.row(j);
      b.row(i) /= u(i, i);
    }
  }
}

Matrix compute_semidefinite_factor(const MatrixView& g, const VectorView& scale, const Execution& execution) {
  constexpr double rounding_threshold = 8 * std::numeric_limits<double>::epsilon();
  const Index n = g.rows();
  Matrix factor(n, n);
  Vector remaining = g.diagonal(), priority = (scale.array() > 0).select(scale.cwiseInverse(), 0);
  Vector is_unpivoted = (scale.array() > 0).cast<double>(), scores = remaining.cwiseProduct(priority);
  Matrix updated;  // g minus the outer products of the first `applied` rows, updated blockwise
  Index rank = 0, applied = 0;
  for (double max_score; rank < n && (max_score = scores.maxCoeff()) > rounding_threshold; ++rank) {
    const Index pivot = std::find(scores.begin(), scores.end() - 1, max_score) - scores.begin();
    double* row = &factor(rank, 0);
    if (rank == applied + panel_depth) {
      if (applied == 0) updated = g;
      add_upper_gram(updated, -1, factor.middleRows(applied, panel_depth), execution);
      applied = rank;
    }
    const MatrixView rest = applied == 0 ? g : MatrixView(updated);
    for (Index j = 0; j < n; ++j) row[j] = j < pivot ? rest(j, pivot) : rest(pivot, j);
    add_transposed_product(row, -1, factor.middleRows(applied, rank - applied), &factor(applied, pivot), n);
    const double reciprocal = 1 / std::sqrt(remaining[pivot]);
    priority[pivot] = 0;
    for (Index j = 0; j < n; ++j) {
      row[j] *= reciprocal * is_unpivoted[j];
      scores[j] = (remaining[j] -= row[j] * row[j]) * priority[j];
    }
    is_unpivoted[pivot] = 0;
  }
  factor.conservativeResize(rank, n);
  return factor;
}

// Eigen computes the reflections of a block of columns. Their product is 1 - v t v^T, where t^-1 is the upper
// triangle of v^T v with half its diagonal (Puglisi, 1992), so the other columns need only matrix products.
Matrix compute_triangular_factor(Matrix rows, const Execution& execution) {
  const Index rank = std::min(rows.rows(), rows.cols());
  for (Index first = 0; first < rank; first += 48) {
    if (first > 0) report_progress(execution, "factorising", first, rank);
    const Index count = std::min<Index>(48, rank - first), height = rows.rows() - first;
    const Eigen::HouseholderQR<Eigen::MatrixXd> qr(rows.block(first, first, height, count));
    rows.block(first, first, count, count) = qr.matrixQR().topRows(count);
    MatrixSpan rest = rows.bottomRightCorner(height, rows.cols() - first - count);
    if (rest.cols() == 0) break;
    const Vector is_reflection = (qr.hCoeffs().array() != 0).cast<double>();
    const Matrix v = Matrix(qr.matrixQR().triangularView<Eigen::UnitLower>()) * is_reflection.asDiagonal();
    Matrix inverse_t = compute_gram(v), projection = multiply_transposed(v, rest, execution);
    inverse_t.diagonal() = (is_reflection.array() > 0).select(qr.hCoeffs().cwiseInverse(), 1);
    solve_transposed(inverse_t, projection, execution);
    Panels left, right;
    left.pack_transposed(v), right.pack(projection);
    add_product(rest, -1, left, right, Part::whole,
                choose_thread_count(estimate_product_nanoseconds(height, rest.cols(), count), execution));
  }
  return rows.topRows(rank).triangularView<Eigen::Upper>();
}

}  // namespace pdfreweight
