// Bayesian reweighting (paper 1, arXiv:1402.6623), of a stored replica set or of replicas that are drawn from
// a Hessian set on the fly.
#pragma once

#include "pdfreweight/accumulator.hpp"
#include "pdfreweight/convert.hpp"
#include "pdfreweight/data_fit.hpp"
#include "pdfreweight/dataset.hpp"
#include "pdfreweight/verdict.hpp"

namespace pdfreweight {

struct ReweightOptions {
  WeightFormula formula = WeightFormula::giele_keller;

  /// The divisor of chi2 in the weights. By default, for Giele-Keller weights, the tolerance at the
  /// confidence level of the replicas (Eq. 42): 100 / 1.645^2 for one-sigma replicas of CT14. For chi-squared
  /// weights it is 1.
  std::optional<double> divisor;

  /// For a Hessian set only; by default a million.
  std::optional<Index> n_replicas;
  DrawOptions draw;

  /// The size of the unweighted set. By default N_eff. For a Hessian set the default is at most 100, but
  /// at least one more than the number of directions, so that the covariance can be matched.
  std::optional<Index> n_unweighted;
  /// For a stored replica set only: if not empty, the chi2 of each replica, used in place of the computed
  /// one. It may be negative with Giele-Keller weights, and must be positive with chi-squared weights.
  Vector replica_chi2 = {};
};

/// The replicas with their weights. It can be rebuilt from `replica_chi2` or `chi2_factor`, without the data.
struct PDFREWEIGHT_API WeightedReplicas {
  explicit WeightedReplicas(Accumulator filled_accumulator) : accumulator(std::move(filled_accumulator)) {}

  /// For a Hessian set its values are the coordinates w, and then |w| if the replicas are asymmetric.
  Accumulator accumulator;
  /// Of the set that was reweighted.
  MemberLayout old_layout;
  /// For a stored set: the chi2 of each replica. If one is negative, accumulators receive chi2 - min(chi2),
  /// which leaves the weights unchanged but invalidates P(alpha).
  Vector replica_chi2;
  /// For a Hessian set: the offsets of the old members that the accumulator's values multiply.
  Matrix offsets;
  /// For a Hessian set: the upper triangular F with chi2 = |F (r, 1)|^2, where r holds a replica's standard
  /// Gaussian random numbers, and then their absolute values if the replicas are asymmetric.
  Matrix chi2_factor;
  /// For a Hessian set: the chi2 of the first 10,000 replicas, which show the distribution of the weights.
  Vector sample_chi2;

  /// The weighted replicas of an observable, given as old members x values. Only fitted eigenvectors vary.
  Accumulator statistics(const MatrixView& observable, bool covariance,
                         const Execution& execution = {}) const;
};

/// Weights the replicas of a replica set. `replica_chi2` has an entry for each.
PDFREWEIGHT_API WeightedReplicas weight_stored_replicas(const Prior& prior, const WeightRule& rule,
                                                        const VectorView& replica_chi2,
                                                        const Execution& execution = {});
/// Draws replicas of a Hessian set and weights them. Equal arguments give identical sums.
PDFREWEIGHT_API WeightedReplicas weight_drawn_replicas(const Prior& prior, const WeightRule& rule,
                                                       const MatrixView& chi2_factor, Index n_replicas,
                                                       const DrawOptions& draw,
                                                       const Execution& execution = {});

/// The data are compared with the weighted mean, and the uncertainties of the nuisance parameters are for
/// PDFs fixed at that mean.
struct PDFREWEIGHT_API ReweightResult : DataDescription, WeightedReplicas {
  explicit ReweightResult(WeightedReplicas replicas) : WeightedReplicas(std::move(replicas)) {}

  /// For a stored set: the weight of each replica, with a mean of one.
  Vector weights;
  /// The tolerance at the confidence level of the replicas.
  double replica_tolerance = 1;

  /// The weighted mean of the coordinates, and the penalty of Eq. (39). The coordinates of a stored set are
  /// those of its Gaussian approximation, along (replica - mean) / sqrt(N - 1), and have no Monte Carlo
  /// errors.
  Vector w, w_error;
  double penalty = 0, penalty_error = 0, penalty_ratio = 0;
  double n_eff = 0, n_eff_error = 0;

  std::optional<double> matching_tolerance;

  Verdict verdict;

  /// The unweighted replica set. Drawn replicas have the weighted mean and, if they can span it, the weighted
  /// covariance. A note of the verdict states any remaining mismatch.
  Mixing mixing;

  /// A symmetric Hessian set with exactly the weighted mean and covariance.
  Mixing gaussian;
};

PDFREWEIGHT_API ReweightResult reweight(const Prior& prior, const std::vector<Dataset>& datasets,
                                        const ReweightOptions& options = {}, const Execution& execution = {});

}  // namespace pdfreweight
