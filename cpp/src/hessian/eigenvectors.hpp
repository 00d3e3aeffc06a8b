// The eigenvectors of the new fit, with a basis, order and signs that do not depend on rounding.
#pragma once

#include "numerics/symmetric_eigen.hpp"

namespace pdfreweight {

/// Whether the condition number is so large that the small eigenvalues are inaccurate.
inline bool is_ill_conditioned(const Spectrum& spectrum) {
  return !(spectrum.values.maxCoeff() < 1e7 * spectrum.values[0]);
}

/// Refines the `approximate` spectrum of diag(diagonal) + jacobian^T jacobian, so that its small eigenvalues
/// are accurate.
Spectrum refine_spectrum(const Spectrum& approximate, const Vector& diagonal, const Matrix& jacobian,
                         const Execution& execution = {1, {}});

struct AlignedEigenvectors {
  Matrix rotation;  ///< orthonormal rows; row k is matched to the old eigenvector k, with a positive overlap
  Matrix steps;     ///< each row of the rotation times H^-1/2, so that steps^T steps = H^-1
};

/// For degenerate eigenvalues, selects the basis that is closest to the old eigenvectors.
AlignedEigenvectors align_eigenvectors(Spectrum spectrum);

}  // namespace pdfreweight
