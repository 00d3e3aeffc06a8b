// Detection of covariance modes that the printed digits of the input do not determine.
#pragma once

#include "data/covariance_terms.hpp"

namespace pdfreweight {

/// No mode with a larger eigenvalue of the correlation matrix is classified as rounding noise.
constexpr double max_noise_eigenvalue = 0.02;

/// False if the values and the covariance matrices are all exact, so that no positive mode is noise.
bool has_rounded_input(const CovarianceTerms& terms);

/// Returns whether each row of `modes`, a unit eigenvector of the correlation matrix, is rounding noise.
/// `inverse_errors` is diag(C)^-1/2.
///
/// A mode is noise if the rounding of the covariance matrix explains its eigenvalue. A sum over the points of
/// a spectrum is also noise if the rounding of the values exceeds its uncertainty. The rounding is inferred
/// from the numbers: those with more than seven significant digits are exact.
std::vector<bool> classify_noise_modes(const CovarianceTerms& terms, const Vector& inverse_errors,
                                       const MatrixView& modes, const VectorView& eigenvalues);

}  // namespace pdfreweight
