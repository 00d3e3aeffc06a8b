// Hessian reweighting. Paper 1 is arXiv:1402.6623, and paper 2 is arXiv:1903.09832.
//
// In coordinates w along the eigenvectors, with w_k > 0 towards member 2k - 1, it minimises
//
//     chi2(w) = sum_k (A_k w_k^2 + B_k w_k^3) + (y(w) - data)^T C^-1 (y(w) - data)     paper 2, Eq. (19)
//     y(w)    = y_0 + sum_k (D_k w_k + E_k w_k^2)                                      paper 2, Eq. (22)
//
// and places new error members where chi2 has increased by the tolerance along the new eigenvectors.
#pragma once

#include "pdfreweight/data_fit.hpp"
#include "pdfreweight/dataset.hpp"
#include "pdfreweight/mixing.hpp"
#include "pdfreweight/parameters.hpp"
#include "pdfreweight/verdict.hpp"

namespace pdfreweight {

enum class Approximation {
  linear,     ///< B = 0 and E = 0: paper 1
  quadratic,  ///< B = 0
  cubic,      ///< needs the steps dz
};

PDFREWEIGHT_API std::string_view name_of(Approximation approximation);
PDFREWEIGHT_API Approximation approximation_named(std::string_view name);

struct ProfileOptions {
  /// By default linear at tolerance 1 without `exact_model`, and otherwise the highest that the prior allows.
  /// A symmetric set is always linear.
  std::optional<Approximation> approximation;

  /// One tolerance for all new members. By default they keep the prior's; if those are unequal, the new
  /// covariance of w is T (T^2 + M)^-1 T, with M the data's term, so that no uncertainty increases.
  std::optional<double> new_delta_chi2;

  int max_iterations = 500;

  /// Fitted together with the PDFs. Their uncertainties propagate into the new error members.
  std::vector<Parameter> parameters = {};
  CentralModel central_model = {};

  /// Replaces the expansion of the predictions. The expansion of the PDFs still follows `approximation`.
  ExactModel exact_model = {};

  /// Remove the data from a fit that contained them, by subtracting their chi2 in the linear approximation.
  bool remove = false;

  /// For a replica set, to verify that the data are linear in it: returns the predictions of one data set for
  /// the PDFs that the rows of `coefficients` mix, as rows x points, or an empty matrix if they are unknown.
  std::function<Matrix(std::size_t dataset_index, const MixingMatrix& coefficients)> replica_model = {};
};

/// What the data add to the precision of a set of N replicas. With A = `slopes`, the Hessian is
/// tolerance (1 + A^T A), and the covariance of w is 1 - A^T diag(1 / precisions) A.
struct ReplicaUpdate {
  Matrix slopes;      ///< rank x N, with orthogonal rows; the rank is at most the number of points
  Vector precisions;  ///< one plus the squared norm of each row, ascending
  double tolerance = 1;
};

struct ProfileResult : DataDescription {
  Approximation approximation = Approximation::linear;
  int iterations = 0;
  Vector w;

  /// The increase of the original chi2 (paper 2, Eq. 25), and the same with each term divided by its
  /// tolerance.
  double penalty = 0, penalty_ratio = 0;

  /// The largest |w_k|, in units of the distance to its error member. Beyond 1, y(w) is extrapolated.
  double largest_shift = 0;

  Matrix hessian;               ///< paper 2, Eq. (27)
  Matrix covariance;            ///< of w, at the new members' tolerance
  Matrix rotation;              ///< row k is the new eigenvector k, matched to the old eigenvector k
  double largest_rotation = 0;  ///< the maximum angle between matched eigenvectors, in degrees

  /// For a replica set it replaces the three matrices above, which are then empty. compute_hessian() and
  /// compute_covariance() build them; the rotation is the identity.
  std::optional<ReplicaUpdate> replica_update;

  /// Zero-based indices of the eigenvectors whose cubic has its turnover inside the range in use, and was
  /// replaced by two half-parabolas.
  std::vector<Index> replaced_cubics;

  FittedParameters parameters;
  std::optional<CrossTerms> cross_terms;  ///< with an exact model

  Mixing mixing;
  Verdict verdict;
};

/// A replica set is profiled through its Gaussian approximation, and stays a replica set.
/// Throws InputError, or ConvergenceError if no minimum with a positive-definite Hessian is found.
PDFREWEIGHT_API ProfileResult profile(const Prior& prior, const std::vector<Dataset>& datasets,
                                      const ProfileOptions& options = {}, const Execution& execution = {});

/// The Hessian and the covariance of w as dense matrices, for a Hessian set or a replica set.
PDFREWEIGHT_API Matrix compute_hessian(const ProfileResult& result);
PDFREWEIGHT_API Matrix compute_covariance(const ProfileResult& result);

/// The eigenvalues of the result's Hessian, ascending.
PDFREWEIGHT_API Vector hessian_eigenvalues(const ProfileResult& result);

}  // namespace pdfreweight
