#include "numerics/dense.hpp"

#include <algorithm>

#include "numerics/parallel.hpp"

namespace pdfreweight {
namespace {

constexpr Index large_product_size = 1000000;  // entries; above this, a slice takes milliseconds

/// c = left^T b, summed over slices of the depth. pack_left(panels, first, count) supplies the slices of
/// left.
template <class PackLeft>
void multiply_in_slices(MatrixSpan c, const MatrixView& b, const Execution& execution, PackLeft pack_left) {
  if (c.size() == 0) return;
  const Index rows = c.rows();
  // Threads split the columns if there are many, and the blocks of each slice otherwise.
  const bool is_wide = b.cols() > std::max(rows, 4 * columns_per_task);
  const int threads =
      is_wide ? 1 : choose_thread_count(estimate_product_nanoseconds(rows, b.cols(), panel_depth), execution);
  parallel_for_ranges(b.cols(), is_wide ? 4 * columns_per_task : b.cols(),
                      estimate_product_nanoseconds(rows, 1, b.rows()), execution, "multiplying",
                      [&](Index left, Index width) {
                        Panels a_slice, b_slice;
                        c.middleCols(left, width).setZero();
                        for (Index first = 0; first < b.rows(); first += panel_depth) {
                          if (!is_wide && c.size() > large_product_size)
                            report_progress(execution, "multiplying", first, b.rows());
                          const Index count = std::min(panel_depth, b.rows() - first);
                          pack_left(a_slice, first, count);
                          b_slice.pack(b.block(first, left, count, width));
                          add_product(c.middleCols(left, width), 1, a_slice, b_slice, Part::whole, threads);
                        }
                      });
}

}  // namespace

Matrix transpose_matrix(const MatrixView& a) {
  Matrix result = allocate_matrix(a.cols(), a.rows());
  for (Index i = 0; i < a.rows(); i += 32) {
    const Index count = std::min<Index>(32, a.rows() - i);
    result.middleCols(i, count) = a.middleRows(i, count).transpose();
  }
  return result;
}

void write_product(MatrixSpan c, const MatrixView& a, const MatrixView& b, const Execution& execution) {
  multiply_in_slices(c, b, execution, [&](Panels& slice, Index first, Index count) {
    slice.pack_transposed(a.middleCols(first, count));
  });
}

Matrix multiply_matrices(const MatrixView& a, const MatrixView& b, const Execution& execution) {
  Matrix c = allocate_matrix(a.rows(), b.cols());
  write_product(c, a, b, execution);
  return c;
}

Matrix multiply_transposed(const MatrixView& a, const MatrixView& b, const Execution& execution) {
  Matrix c = allocate_matrix(a.cols(), b.cols());
  multiply_in_slices(c, b, execution, [&](Panels& slice, Index first, Index count) {
    slice.pack(a.middleRows(first, count));
  });
  return c;
}

void add_upper_gram(MatrixSpan c, double alpha, const MatrixView& a, const Execution& execution) {
  const Index n = a.cols();
  const int threads =
      choose_thread_count(estimate_product_nanoseconds(n, n / 2, std::min(panel_depth, a.rows())), execution);
  Panels slice;
  for (Index first = 0; first < a.rows(); first += panel_depth) {
    if (c.size() > large_product_size) report_progress(execution, "multiplying", first, a.rows());
    slice.pack(a.middleRows(first, std::min(panel_depth, a.rows() - first)));
    add_product(c, alpha, slice, slice, Part::upper, threads);
  }
}

Matrix compute_gram(const MatrixView& a, const Execution& execution) {
  Matrix c = Matrix::Zero(a.cols(), a.cols());
  add_upper_gram(c, 1, a, execution);
  c.triangularView<Eigen::StrictlyLower>() = c.transpose();
  return c;
}

Vector multiply_vector(const MatrixView& a, const VectorView& x) {
  Vector y(a.rows());
  get_kernels().multiply_vector(a.data(), a.outerStride(), a.rows(), a.cols(), x.data(), y.data());
  return y;
}

void add_transposed_product(double* y, double alpha, const MatrixView& a, const double* x, Index x_stride) {
  get_kernels().add_rows(alpha, a.data(), a.outerStride(), a.rows(), a.cols(), x, x_stride, nullptr, y);
}

Vector compute_squared_column_norms(const MatrixView& a) {
  Vector sum = Vector::Zero(a.cols());
  for (Index i = 0; i < a.rows(); ++i) sum += a.row(i).cwiseAbs2();
  return sum;
}

void SquaredNorm::operator()(const MatrixView& x, Vector& norms) const {
  norms.setZero(x.rows());
  for (Index j = 0; j < panels_.cols(); j += get_kernels().width) {
    // Rows from j on are zero before column j.
    get_kernels().add_squared_norms(x.cols() - j, x.data() + j, x.outerStride(), x.rows(),
                                    panels_.panel_at(j) + j * get_kernels().width, panels_.cols() - j,
                                    norms.data());
  }
}

void multiply_add(MatrixSpan c, double alpha, const MatrixView& a, const MatrixView& b) {
  if (a.size() == 0) return;
  if (!is_vector(b)) {
    for (Index top = 0; top < a.rows(); top += rows_per_task) {
      const Index count = std::min(rows_per_task, a.rows() - top);
      c.middleRows(top, count) += alpha * multiply_matrices(a.middleRows(top, count), b);
    }
    return;
  }
  const auto dot = get_kernels().dot;
  for (Index i = 0; i < a.rows(); ++i) c(i, 0) += alpha * dot(a.row(i).data(), b.data(), a.cols());
}

void transposed_multiply_add(MatrixSpan c, double alpha, const MatrixView& a, const MatrixView& b) {
  if (a.size() == 0) return;
  if (!is_vector(c)) return void(c += alpha * multiply_transposed(a, b));
  add_transposed_product(c.data(), alpha, a, b.data(), b.outerStride());
}

}  // namespace pdfreweight
