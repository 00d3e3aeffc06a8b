// The inner loops that are compiled once per instruction set and selected at run time.
//
// They use the compiler's vector types and call no library templates. The linker could merge a template
// instantiated with AVX-512 with its baseline instantiation, which would then crash on an older processor.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pdfreweight {

/// A panel is `width` columns of a matrix, stored row after row. See panels.hpp.
struct Kernels {
  using Size = std::ptrdiff_t;

  const char* name;
  Size width;

  /// c += alpha a^T b for two panels of `depth` rows. Only rows x cols of c are touched.
  void (*add_panel_product)(Size depth, double alpha, const double* a, const double* b, double* c,
                            Size c_stride, Size rows, Size cols);

  /// Solves u^T x = b in place for the panel b. The upper triangular u is given as consecutive panels.
  void (*solve_panel)(Size depth, const double* u, double* b);

  /// Copies depth x cols of a row-major matrix into consecutive panels, padded with zeros. Row i is
  /// multiplied by scales[i], unless `scales` is null.
  void (*pack)(const double* source, Size stride, Size depth, Size cols, const double* scales,
               double* panels);

  /// The same from the transposed matrix, into the panels' columns from `first` on.
  void (*pack_transposed)(const double* source, Size stride, Size depth, Size cols, const double* scales,
                          double* panels, Size first);

  /// Copy a row, which starts at `row`, into consecutive panels or out of them. `next` is prefetched.
  void (*pack_row)(const double* source, Size depth, Size cols, double scale, double* row,
                   const double* next);
  void (*unpack_row)(const double* row, Size depth, Size cols, double* out);

  /// y = a x
  void (*multiply_vector)(const double* a, Size stride, Size rows, Size cols, const double* x, double* y);

  /// y += alpha sum_i x[i x_stride] (a_i - origin), over the rows of a. The origin may be null.
  void (*add_rows)(double alpha, const double* a, Size stride, Size rows, Size cols, const double* x,
                   Size x_stride, const double* origin, double* y);

  /// Writes the squared norm of each row of a to `norms`.
  void (*compute_squared_norms)(const double* a, Size stride, Size rows, Size cols, double* norms);

  /// The sum of a[i] b[i].
  double (*dot)(const double* a, const double* b, Size n);

  /// Adds |(x_i, 1) b|^2 to norms[i] for each row x_i of `depth` numbers. The panel b has depth + 1 rows.
  void (*add_squared_norms)(Size depth, const double* x, Size stride, Size rows, const double* b, Size cols,
                            double* norms);

  /// Row i of the contiguous x becomes scale[i] (x_i - centre).
  void (*centre_rows)(double* x, Size rows, Size cols, const double* centre, const double* scale);

  /// In place. exp gives 0 below -700, and log about -709 for 0.
  void (*exp)(double* x, Size n);
  void (*log)(double* x, Size n);

  /// Blocks of standard Gaussian numbers. Each depends only on `seed`, `stream` and its block index.
  static constexpr Size gaussian_block = 64;
  void (*generate_gaussians)(std::uint64_t seed, std::uint64_t stream, std::uint64_t first_block,
                             Size n_blocks, double* out);

  /// Step k of the Householder reduction of the square a, whose rows are padded with zeros to `stride`, a
  /// multiple of row_padding. Writes `diagonal` and `off_diagonal` of the tridiagonal matrix, and leaves in
  /// row k the u of the reflection 1 - u u^T. `work` is three zero-initialised padded rows that hold the
  /// deferred update between steps.
  static constexpr Size row_padding = 8;
  static constexpr double negligible = 1e-30;  ///< for a matrix whose absolute entries sum to 1
  void (*apply_reduction_step)(double* a, Size stride, Size k, Size n, double* work, double* diagonal,
                               double* off_diagonal);

  /// b -= v v^T b for `depth` rows of the panel b.
  void (*reflect_panel)(Size depth, const double* v, double* b);

  /// An implicit QR step on a tridiagonal of n_rotations + 1 rows. Writes each rotation's cosine and sine,
  /// and applies it to `cols` columns of the panels b, which lie `panel_size` apart.
  void (*apply_qr_step)(Size n_rotations, double* diagonal, double* off_diagonal, double* angles, double* b,
                        Size panel_size, Size cols);

  /// Rotates rows 0 and 1 of the panel b, then 1 and 2, and so on, each by a cosine and a sine.
  void (*rotate_panel)(Size n_rotations, const double* angles, double* b);
};

const Kernels& choose_kernels();

inline const Kernels& get_kernels() {
  static const Kernels& selected = choose_kernels();
  return selected;
}

}  // namespace pdfreweight
