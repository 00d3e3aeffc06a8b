// Householder reduction and implicit QR steps (Golub and Van Loan, section 8.3). Unlike Eigen's solver, this
// one runs on the run-time kernels and on threads, and can be interrupted.
#include "numerics/symmetric_eigen.hpp"

#include <Eigen/Jacobi>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "numerics/dense.hpp"
#include "numerics/parallel.hpp"
#include "pdfreweight/errors.hpp"

namespace pdfreweight {
namespace {

constexpr std::string_view stage = "finding eigenvectors";

[[noreturn]] void throw_convergence_error() {
  throw ConvergenceError("the eigenvalue iteration did not converge");
}

/// Sorts by ascending eigenvalue. copy_eigenvector(i, row) writes eigenvector i to `row`.
template <class CopyEigenvector>
Spectrum sort_spectrum(const Vector& values, CopyEigenvector copy_eigenvector) {
  const Index n = values.size();
  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](Index a, Index b) { return values[a] < values[b]; });
  Spectrum sorted{Vector(n), Matrix(n, n)};
  for (Index i = 0; i < n; ++i)
    sorted.values[i] = values[order[i]], copy_eigenvector(order[i], &sorted.vectors(i, 0));
  return sorted;
}

struct Tridiagonal {
  Vector diagonal, off_diagonal;

  bool is_decoupled_after(Index k) const {
    return std::abs(off_diagonal[k]) <=
           1e-16 * (std::abs(diagonal[k]) + std::abs(diagonal[k + 1])) + Kernels::negligible;
  }
};

/// Leaves in row k the u of the k-th reflection 1 - u u^T.
Tridiagonal reduce_to_tridiagonal(Matrix& padded, const Execution& execution) {
  const Index n = padded.rows(), stride = padded.cols();
  Tridiagonal t{Vector(n), Vector(n)};
  Vector work = Vector::Zero(3 * stride);
  for (Index k = 0; k < n; ++k) {
    if (k % 16 == 15 && n > 500) report_progress(execution, stage, k, 2 * n);
    get_kernels().apply_reduction_step(padded.data(), stride, k, n, work.data(), &t.diagonal[k],
                                       &t.off_diagonal[k]);
  }
  return t;
}

/// Reflections and rotations combine only rows, so a batch of them is applied to each panel while it is in
/// the cache.
template <class Transform>
void for_each_panel(Panels& vectors, Index rows_touched, const Execution& execution, Transform transform) {
  const Index width = get_kernels().width;
  parallel_for(divide_rounding_up(vectors.cols(), width),
               choose_thread_count(estimate_product_nanoseconds(rows_touched, vectors.cols(), 4), execution),
               execution, "", [&](Index panel, int) { transform(vectors.panel_at(panel * width)); });
}

void apply_reflections(const Matrix& reflections, Panels& vectors, const Execution& execution) {
  const Index n = reflections.rows(), batch_size = 64;
  const Kernels& kernel = get_kernels();
  for (Index first = 0; first < n; first += batch_size) {
    if (n > 500) report_progress(execution, stage, 1, 2);
    for_each_panel(vectors, batch_size * (n - first), execution, [&](double* panel) {
      for (Index k = first; k < std::min(first + batch_size, n - 1); ++k)
        kernel.reflect_panel(n - k - 1, &reflections(k, k + 1), panel + (k + 1) * kernel.width);
    });
  }
}

void diagonalise_tridiagonal(Tridiagonal& t, Panels& vectors, const Execution& execution) {
  const Index n = t.diagonal.size(), batch_size = 64;
  const Kernels& kernel = get_kernels();
  const bool is_small = n <= 64;  // then apply_qr_step also rotates the eigenvectors
  Matrix angles(is_small ? 1 : batch_size, 2 * n);
  std::pair<Index, Index> rows[batch_size];
  for (Index last = n - 1, n_steps = 0; last > 0;) {
    if (n > 500) report_progress(execution, stage, 2 * n - last, 2 * n);
    Index count = 0;
    while (last > 0 && count < batch_size) {
      Index first = last;
      while (first > 0 && !t.is_decoupled_after(first - 1)) --first;
      if (first == last) {
        --last;
        continue;
      }
      if (++n_steps > 30 * n) throw_convergence_error();
      kernel.apply_qr_step(last - first, &t.diagonal[first], &t.off_diagonal[first], &angles(count, 0),
                           vectors.panel_at(0) + first * kernel.width, n * kernel.width, is_small ? n : 0);
      if (!is_small) rows[count++] = {first, last - first};
    }
    if (count == 0) break;
    for_each_panel(vectors, count * last, execution, [&](double* panel) {
      for (Index i = 0; i < count; ++i)
        kernel.rotate_panel(rows[i].second, &angles(i, 0), panel + rows[i].first * kernel.width);
    });
  }
}

}  // namespace

Spectrum compute_spectrum(const MatrixView& matrix, const Execution& execution) {
  const Index n = matrix.rows();
  if (n == 0) return {};
  const double scale = matrix.cwiseAbs().rowwise().sum().sum() + 1e-300;
  if (!std::isfinite(scale)) throw_convergence_error();
  Matrix padded(n, divide_rounding_up(n, Kernels::row_padding) * Kernels::row_padding);
  padded.rightCols<Kernels::row_padding>().setZero();
  padded.leftCols(n) = 1 / scale * matrix;

  Panels vectors;
  vectors.set_identity(n);
  Tridiagonal t = reduce_to_tridiagonal(padded, execution);
  apply_reflections(padded, vectors, execution);
  diagonalise_tridiagonal(t, vectors, execution);
  return sort_spectrum(t.diagonal *= scale, [&](Index i, double* row) { vectors.unpack_row(i, 0, n, row); });
}

Spectrum compute_jacobi_spectrum(Matrix matrix, const Execution& execution) {
  const Index n = matrix.rows();
  Matrix vectors = Matrix::Identity(n, n);
  for (int sweep = 0, rotations = 1; rotations > 0; ++sweep) {
    if (sweep == 60) throw_convergence_error();
    rotations = 0;
    for (Index p = 0; p < n; ++p) {
      if (n > 200) report_progress(execution, stage, p, n);
      for (Index q = p + 1; q < n; ++q) {
        if (matrix(p, q) * matrix(p, q) <= 1e-28 * std::abs(matrix(p, p) * matrix(q, q))) continue;
        Eigen::JacobiRotation<double> rotation;
        rotation.makeJacobi(matrix, p, q);
        matrix.applyOnTheLeft(p, q, rotation.transpose());
        matrix.applyOnTheRight(p, q, rotation);
        matrix(p, q) = matrix(q, p) = 0;
        vectors.applyOnTheLeft(p, q, rotation.transpose());
        ++rotations;
      }
    }
  }
  return sort_spectrum(matrix.diagonal(), [&](Index i, double* row) { std::copy_n(&vectors(i, 0), n, row); });
}

}  // namespace pdfreweight
