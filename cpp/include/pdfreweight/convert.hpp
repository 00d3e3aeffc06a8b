// Conversions between error types. Each returns a mixing matrix.
#pragma once

#include <cstdint>

#include "pdfreweight/mixing.hpp"
#include "pdfreweight/pdf_set.hpp"

namespace pdfreweight {

/// The properties of the input set that a conversion uses.
struct PDFREWEIGHT_API ErrorSet {
  MemberLayout layout;
  Tolerances tolerances;  ///< of all core members, or empty if not known
  Index n_baseline = 0;   ///< number of trailing core members that are not fitted by default

  ErrorSet(const PDFSet& set);
  ErrorSet(const Prior& prior);
};

struct DrawOptions {
  std::uint64_t seed = 0;
  bool asymmetric = false;  ///< paper 1, Eq. (37) instead of (36)
};

/// Evaluates `observable` (members x values) for `count` replicas of an infinite sequence, starting at the
/// index `first`. The replicas are at one sigma if the set's confidence level is known, and at the members'
/// confidence level otherwise.
PDFREWEIGHT_API Matrix replicas_of(const MemberLayout& layout, const MatrixView& observable, Index first,
                                   Index count, const DrawOptions& options = {},
                                   const Execution& execution = {});

/// The first `count` replicas of that sequence as a set. If `centred`, they are shifted so that their mean is
/// the old member 0 and, if there are more replicas than eigenvectors, their random numbers are transformed
/// to have exactly the unit covariance. Otherwise the description states the sampling error.
PDFREWEIGHT_API Mixing to_replicas(const ErrorSet& set, Index count, const DrawOptions& options = {},
                                   bool centred = true);

/// An unweighted set that repeats each replica in proportion to its weight: it selects the replicas at which
/// the cumulative weight passes 1/2, 3/2, ... of `count` equal steps. By default `count` is N_eff.
PDFREWEIGHT_API Mixing unweight(const ErrorSet& set, const VectorView& weights,
                                std::optional<Index> count = {});

/// One member for each pair, at half their difference.
PDFREWEIGHT_API Mixing to_symmetric(const ErrorSet& set);

/// Scales all offsets from the central member, and the tolerance with their square.
PDFREWEIGHT_API Mixing rescale(const ErrorSet& set, double confidence_level);

/// The set that an external fit implies. `w` holds its PDF nuisance parameters for the leading eigenvectors,
/// in units in which the old members lie at +1 and -1. The new members lie at w plus and minus each row of
/// `eigenvector_steps`. If `quadratic`, member pairs follow the quadratic response.
PDFREWEIGHT_API Mixing from_fit(const ErrorSet& set, const VectorView& w, const MatrixView& eigenvector_steps,
                                bool quadratic = true);

/// The `eigenvector_steps` for a covariance of w: its eigenvectors, each matched to the closest old one,
/// times their standard deviations.
PDFREWEIGHT_API Matrix directions_of(const MatrixView& covariance);

struct CompressionOptions {
  /// The maximum number of eigenvectors to keep. By default, the smallest number that satisfies
  /// `max_variance_lost`.
  std::optional<Index> n_directions;
  double max_variance_lost = 0.02;  ///< as a fraction, for each observable
};

struct Compression {
  Mixing mixing;
  Vector eigenvalues;    ///< descending; they sum to the number of observables that vary
  Vector variance_lost;  ///< as a fraction, for each observable
};

/// Rotates to the eigenvectors of the sum of g g^T / |g|^2, where g is an observable's deviation along each
/// old eigenvector, and keeps the leading ones. `observables` is members x observables. Member pairs remain
/// pairs; replicas become a symmetric Hessian set. This is ePump's optimisation, and an SVD of the normalised
/// deviations.
PDFREWEIGHT_API Compression compress(const ErrorSet& set, const MatrixView& observables,
                                     const CompressionOptions& options = {}, const Execution& execution = {});

/// Compresses for the PDFs: each flavour at 50 values of x from 1e-5 to 0.8, and Q = 2, 10 and 100 GeV.
PDFREWEIGHT_API Compression to_hessian(const PDFSet& set, const CompressionOptions& options = {},
                                       const Execution& execution = {});

}  // namespace pdfreweight
