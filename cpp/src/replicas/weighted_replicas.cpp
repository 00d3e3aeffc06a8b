#include "replicas/weighted_replicas.hpp"

#include <algorithm>

#include "hessian/expansion.hpp"
#include "members/checks.hpp"
#include "members/member_algebra.hpp"
#include "numerics/dense.hpp"
#include "numerics/random.hpp"
#include "pdfreweight/reweight.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// An accumulator rejects a negative chi2, and Giele-Keller weights do not depend on a common shift.
Vector shift_to_nonnegative(const VectorView& chi2) { return chi2.array() - std::min(0.0, chi2.minCoeff()); }

void check_chi2_factor(const MatrixView& chi2_factor, Index n_values) {
  if (chi2_factor.cols() != n_values + 1 || chi2_factor.rows() > chi2_factor.cols()) {
    throw_input_error("chi2_factor has the shape (", chi2_factor.rows(), ", ", chi2_factor.cols(),
                      "), but must have ", n_values + 1, " columns and at most as many rows");
  }
  check_finite(chi2_factor, "chi2_factor", "row", "column");
  for (Index i = 1; i < chi2_factor.rows(); ++i) {
    if (!chi2_factor.row(i).head(i).isZero(0))
      throw_input_error("chi2_factor is not upper triangular in row ", i);
  }
  if (!(chi2_factor.squaredNorm() < 1e290)) throw_input_error("chi2_factor is so large that chi2 overflows");
}

}  // namespace

DrawDistribution::DrawDistribution(const Prior& prior, bool asymmetric) : curvatures(prior.n_directions()) {
  const Expansion linear(prior, Approximation::linear);
  for (Index k = 0; k < curvatures.size(); ++k)
    curvatures[k] = linear.eigenvectors()[k].scale * linear.eigenvectors()[k].scale;
  const double scale = compute_one_sigma_scale(prior.layout());
  tolerance = prior.global_tolerance().value_or(curvatures.mean()) * scale * scale;
  widths = (tolerance / curvatures.array()).sqrt().replicate(asymmetric ? 2 : 1, 1);
}

void reject_nonpositive_chi2(double chi2) {
  throw_input_error("a replica has chi2 = ", chi2, ", and so no chi-squared weight; use `weights=gk`");
}

void check_drawn_replica_count(Index n_replicas) {
  if (n_replicas < 2)
    throw_input_error("the number of replicas is ", n_replicas, "; draw at least 2 (the default is 1000000)");
}

WeightedReplicas weight_stored_replicas(const Prior& prior, const WeightRule& rule,
                                        const VectorView& replica_chi2, const Execution& execution) {
  const MemberLayout& layout = prior.layout();
  if (layout.type() != ErrorType::replicas)
    throw_input_error("replica_chi2 needs a replica set, but the error type is '", layout.error_type(), "'");
  const Index n_replicas = layout.n_core();
  if (replica_chi2.size() != n_replicas)
    throw_input_error("replica_chi2 has ", replica_chi2.size(), " values, but the set has ", n_replicas,
                      " replicas");
  if (!replica_chi2.allFinite()) check_finite(Matrix(replica_chi2), "replica_chi2", "index", "");
  if (rule.formula == WeightFormula::chi_squared && replica_chi2.minCoeff() < 0)
    reject_nonpositive_chi2(replica_chi2.minCoeff());

  WeightedReplicas result(Accumulator(rule, 0));
  result.old_layout = layout;
  result.replica_chi2 = replica_chi2;
  result.accumulator.add(shift_to_nonnegative(replica_chi2), Matrix(n_replicas, 0), execution);
  return result;
}

WeightedReplicas weight_drawn_replicas(const Prior& prior, const WeightRule& rule,
                                       const MatrixView& chi2_factor, Index n_replicas,
                                       const DrawOptions& draw, const Execution& execution) {
  check_drawn_replica_count(n_replicas);
  const Matrix all_offsets = compute_hessian_offsets(prior.layout(), draw.asymmetric);
  const Vector widths = DrawDistribution(prior, draw.asymmetric).widths;
  const Index n = prior.n_directions(), n_values = widths.size();
  check_chi2_factor(chi2_factor, n_values);

  // The loop works on the unscaled random numbers. `chi2_factor` includes the widths, and the sums are scaled
  // by them afterwards.
  const SquaredNorm compute_chi2(chi2_factor);
  const auto source = [&](Index first, Index step, Vector& chi2, Matrix& values) {
    const Index rows_per_call = step == 1 && !draw.asymmetric ? values.rows() : 1;
    for (Index i = 0; i < values.rows(); i += rows_per_call) {
      fill_gaussian(draw.seed, 0, std::uint64_t(first + i * step) * std::uint64_t(n), rows_per_call * n,
                    &values(i, 0));
    }
    if (draw.asymmetric) values.rightCols(n) = values.leftCols(n).cwiseAbs();
    compute_chi2(values, chi2);
  };
  Accumulator sums(rule, n_values);
  sums.add(n_replicas, source, execution);

  WeightedReplicas result(sums.mapped(Vector::Zero(n_values), Matrix(widths.asDiagonal()), true));
  result.old_layout = prior.layout();
  result.chi2_factor = chi2_factor;
  result.offsets.resize(n_values, all_offsets.cols());
  result.offsets.topRows(n) = all_offsets.topRows(n);
  if (draw.asymmetric) result.offsets.bottomRows(n) = all_offsets.middleRows(all_offsets.rows() / 2, n);
  Matrix sample(std::min<Index>(n_replicas, 10000), n_values);
  source(0, 1, result.sample_chi2, sample);
  return result;
}

Accumulator WeightedReplicas::statistics(const MatrixView& observable, bool covariance,
                                         const Execution& execution) const {
  check_member_count(observable, old_layout.n_members(), 1 + old_layout.n_core(), "the observable");
  check_finite(observable, "the observable");
  if (old_layout.type() != ErrorType::replicas) {
    return accumulator.mapped(observable.row(0),
                              multiply_matrices(offsets.leftCols(observable.rows()), observable, execution),
                              covariance);
  }
  Accumulator result(accumulator.rule(), observable.cols(), {covariance});
  result.add(shift_to_nonnegative(replica_chi2), observable.middleRows(1, old_layout.n_core()), execution);
  return result;
}

}  // namespace pdfreweight
