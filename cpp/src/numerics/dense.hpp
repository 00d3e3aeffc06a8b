// Multithreaded matrix products on the run-time kernels.
//
// Eigen fixes its instruction set at compile time, and for baseline x86-64 it is several times slower than
// the processor allows. The operations whose cost grows with the data are therefore implemented here.
#pragma once

#include "numerics/panels.hpp"

namespace pdfreweight {

constexpr Index columns_per_task = 192;  // a multiple of the panel width of every instruction set
constexpr Index rows_per_task = 384;     // for a tall product, so that its blocks fit in the cache

inline bool is_vector(const MatrixView& b) { return b.cols() == 1 && b.outerStride() == 1; }

/// Estimates the single-thread time of rows x cols x depth multiply-adds.
inline double estimate_product_nanoseconds(Index rows, Index cols, Index depth) {
  return 0.6 / double(get_kernels().width) * double(rows) * double(cols) * double(depth);
}

/// a^T, copied in tiles that stay in the cache.
Matrix transpose_matrix(const MatrixView& a);

/// a b
Matrix multiply_matrices(const MatrixView& a, const MatrixView& b, const Execution& execution = {1, {}});
void write_product(MatrixSpan c, const MatrixView& a, const MatrixView& b, const Execution& execution);

/// a^T b
Matrix multiply_transposed(const MatrixView& a, const MatrixView& b, const Execution& execution = {1, {}});

/// a^T a
Matrix compute_gram(const MatrixView& a, const Execution& execution = {1, {}});

/// c += alpha a^T a. The entries below the diagonal are left in an unspecified state.
void add_upper_gram(MatrixSpan c, double alpha, const MatrixView& a, const Execution& execution);

/// a x
Vector multiply_vector(const MatrixView& a, const VectorView& x);

/// y += alpha a^T x, where x may be a column of a matrix.
void add_transposed_product(double* y, double alpha, const MatrixView& a, const double* x,
                            Index x_stride = 1);

Vector compute_squared_column_norms(const MatrixView& a);

/// |f (x, 1)|^2 for many vectors x, with an upper triangular f.
class SquaredNorm {
 public:
  explicit SquaredNorm(const MatrixView& f) { panels_.pack_transposed(f); }

  /// Each row of `x` is one vector.
  void operator()(const MatrixView& x, Vector& norms) const;

 private:
  Panels panels_;
};

/// c += alpha a b, and c += alpha a^T b. If is_vector(b), they allocate no memory.
void multiply_add(MatrixSpan c, double alpha, const MatrixView& a, const MatrixView& b);
void transposed_multiply_add(MatrixSpan c, double alpha, const MatrixView& a, const MatrixView& b);

}  // namespace pdfreweight
