// Eigenvalues and eigenvectors of symmetric matrices.
#pragma once

#include "pdfreweight/execution.hpp"
#include "pdfreweight/types.hpp"

namespace pdfreweight {

struct Spectrum {
  Vector values;   ///< ascending
  Matrix vectors;  ///< one eigenvector per row
};

/// Both triangles are read. Each eigenvalue is accurate relative to the largest one.
Spectrum compute_spectrum(const MatrixView& matrix, const Execution& execution = {1, {}});

/// For a positive-definite matrix that is well conditioned once its diagonal is scaled to one, Jacobi's
/// method gives each eigenvalue accurately relative to itself (Demmel and Veselic, 1992). It is much slower.
Spectrum compute_jacobi_spectrum(Matrix matrix, const Execution& execution);

}  // namespace pdfreweight
