// Multithreaded triangular factorisations and solves on the run-time kernels. If b is one contiguous column,
// the solves allocate no memory.
#pragma once

#include <optional>

#include "numerics/dense.hpp"

namespace pdfreweight {

/// Overwrites the upper triangle of c by u, with u^T u = c; the lower triangle is neither read nor preserved.
/// Stops at the first row whose pivot is not above `min_pivot` times its diagonal entry, and returns its
/// index.
std::optional<Index> factorise_cholesky(MatrixSpan c, double min_pivot = 0,
                                        const Execution& execution = {1, {}});

/// Returns the upper Cholesky factor of c, or an empty matrix if c is not positive definite.
Matrix compute_cholesky_factor(Matrix c, const Execution& execution = {1, {}});

/// Refines the factor u of an ill-conditioned c by eight significant digits. Reads the upper triangles of
/// both. Returns false if c is not positive definite at that precision.
bool refine_cholesky(Matrix c, Matrix& u, const Execution& execution);

/// Solves u^T x = b in place, reading only the upper triangle of u.
void solve_transposed(const MatrixView& u, MatrixSpan b, const Execution& execution = {1, {}});

/// root^-T, whose columns' squared norms are the variances.
Matrix compute_variance_factor(const Matrix& root, const Execution& execution);

/// Solves u x = b in place.
void solve_triangular(const MatrixView& u, MatrixSpan b, const Execution& execution = {1, {}});

/// Returns f with f^T f = g for a positive semidefinite g, by Cholesky factorisation with diagonal pivoting.
/// Its row count is the numerical rank of g, where g(j, j) has the rounding error of a number of magnitude
/// scale(j). Only the upper triangle is read.
Matrix compute_semidefinite_factor(const MatrixView& g, const VectorView& scale,
                                   const Execution& execution = {1, {}});

/// An upper triangular or trapezoidal r with r^T r = rows^T rows, by Householder's reflections.
Matrix compute_triangular_factor(Matrix rows, const Execution& execution);

}  // namespace pdfreweight
