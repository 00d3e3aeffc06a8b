// The impact of individual points and data sets, and the tensions between them.
#pragma once

#include "pdfreweight/profile.hpp"

namespace pdfreweight {

/// The effect of omitting each point, for the concatenated points of all data sets. It is exact for a linear
/// result, and otherwise first order around the minimum.
struct PointImpacts {
  Vector leverage;  ///< from 0 to 1: the fraction of the point's precision that the PDFs absorb
  Vector shift;     ///< of the central member, in units of the new uncertainties
  Vector residual;  ///< leave-one-out prediction - data, in sigma; its square is the decrease of chi2
  Matrix w;         ///< points x eigenvectors: the minimum without the point
};

PDFREWEIGHT_API PointImpacts point_impacts(const Prior& prior, const std::vector<Dataset>& datasets,
                                           const ProfileResult& result, const Execution& execution = {});

struct PartialFit {
  Vector w;
  double constrained_directions = 0;
};

/// For each data set, the result of profile() with only that data set, and without it.
struct PartialFits {
  std::vector<PartialFit> alone, without;
};

/// Modes projected out of the other data sets remain so. `options` must have no parameters and no exact
/// model.
PDFREWEIGHT_API PartialFits partial_fits(const Prior& prior, const std::vector<Dataset>& datasets,
                                         const ProfileOptions& options, const Execution& execution = {});

/// The minimum chi2 at each value of an observable, relative to the unconstrained minimum.
struct LagrangeScan {
  Vector values, penalty;
  Matrix datasets;  ///< data sets x values, with their weights
};

/// `observable` has a value for each member. `multiples` holds the scan positions, in units of the
/// observable's new uncertainty.
PDFREWEIGHT_API LagrangeScan lagrange_scan(const Prior& prior, const std::vector<Dataset>& datasets,
                                           const ProfileResult& result, const VectorView& observable,
                                           const VectorView& multiples, const Execution& execution = {});

/// The Mahalanobis distance of `w` from the result's minimum.
PDFREWEIGHT_API double distance(const ProfileResult& result, const VectorView& w);
PDFREWEIGHT_API Vector distances(const ProfileResult& result, const MatrixView& w_rows);

/// The sum over eigenvectors of the fraction of the variance that the data removed.
PDFREWEIGHT_API double constrained_directions(const ProfileResult& result);

struct Tension {
  double chi2 = 0;
  Index n_points = 0;
  double p_value = 1;
};

/// chi2 is r^T (C + the PDF covariance at one sigma)^-1 r. The PDF covariance follows from the members'
/// confidence level, independently of the tolerance, and data set weights are ignored. An unknown confidence
/// level is treated as one sigma.
struct Tensions {
  Tension total;
  std::vector<Tension> with_prior;   ///< of each data set alone
  std::vector<Tension> with_others;  ///< of each data set, against the prior updated with all others
};

PDFREWEIGHT_API Tensions tensions(const Prior& prior, const std::vector<Dataset>& datasets,
                                  const Execution& execution = {});

/// The probability of a chi2 at least this large.
PDFREWEIGHT_API double chi2_p_value(double chi2, double degrees_of_freedom);

}  // namespace pdfreweight
