#include "pdfreweight/convert.hpp"

#include <cmath>

#include "members/checks.hpp"
#include "members/member_algebra.hpp"
#include "numerics/dense.hpp"
#include "numerics/parallel.hpp"
#include "numerics/random.hpp"
#include "replicas/moment_matching.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

Vector build_central_coefficients(const MemberLayout& layout) { return Vector::Unit(layout.n_members(), 0); }

}  // namespace

ErrorSet::ErrorSet(const PDFSet& set) : layout(set.checked_layout()) {
  const std::optional<KnownTolerance> known = set.info().known_tolerance();
  if (!known || known->delta_chi2.size() != layout.n_core()) return;
  tolerances = set.prior({{}, {}, true}).tolerances();
  n_baseline = layout.n_core() - known->n_own;
}

ErrorSet::ErrorSet(const Prior& prior) : layout(prior.layout()) {
  if (prior.n_fitted() == layout.n_core()) tolerances = prior.tolerances();
}

Matrix replicas_of(const MemberLayout& layout, const MatrixView& observable, Index first, Index count,
                   const DrawOptions& options, const Execution& execution) {
  if (first < 0 || count < 0) throw_input_error("count and first must not be negative");
  check_member_count(observable, layout.n_members(), layout.n_members(), "the observable");
  check_finite(observable, "the observable");
  const Matrix offsets =
      compute_one_sigma_scale(layout) *
      multiply_matrices(compute_hessian_offsets(layout, options.asymmetric), observable, execution);
  const Index n = layout.n_core() / layout.members_per_direction();
  Matrix result = allocate_matrix(count, observable.cols());
  parallel_for_ranges(count, 384, 3 * double(n) + estimate_product_nanoseconds(1, n, observable.cols()),
                      execution, "drawing replicas", [&](Index start, Index size) {
                        Matrix gaussians(size, n);
                        fill_gaussian(options.seed, 0, std::uint64_t(first + start) * std::uint64_t(n),
                                      gaussians.size(), gaussians.data());
                        auto rows = result.middleRows(start, size);
                        rows = multiply_matrices(gaussians, offsets.topRows(n)).rowwise() + observable.row(0);
                        if (options.asymmetric)
                          rows += multiply_matrices(Matrix(gaussians.cwiseAbs()), offsets.bottomRows(n));
                      });
  return result;
}

Mixing to_replicas(const ErrorSet& set, Index count, const DrawOptions& options, bool centred) {
  check_replica_count(count);
  const Matrix offsets =
      compute_one_sigma_scale(set.layout) * compute_hessian_offsets(set.layout, options.asymmetric);
  const Index n = set.layout.n_core() / set.layout.members_per_direction();
  Matrix gaussians(count, n);
  fill_gaussian(options.seed, 0, 0, gaussians.size(), gaussians.data());
  const bool is_matchable = count > n;
  if (centred && is_matchable) match_moments(gaussians, Matrix::Identity(n, n), options.seed);
  Matrix member_coefficients = multiply_matrices(gaussians, offsets.topRows(n));
  if (options.asymmetric)
    member_coefficients += multiply_matrices(Matrix(gaussians.cwiseAbs()), offsets.bottomRows(n));
  if (centred) member_coefficients.rowwise() -= member_coefficients.colwise().mean().eval();
  member_coefficients.rowwise() += build_central_coefficients(set.layout).transpose();
  Mixing mixing = assemble_replica_mixing(set.layout, member_coefficients);
  mixing.description =
      format_message("conversion to ", count, options.asymmetric ? " asymmetric" : "", " replicas with seed ",
                     options.seed, is_matchable ? "" : "; " + describe_unmatched_sample(count, n));
  return mixing;
}

Mixing unweight(const ErrorSet& set, const VectorView& weights, std::optional<Index> count) {
  const MemberLayout& layout = set.layout;
  if (layout.type() != ErrorType::replicas)
    throw_input_error("unweighting needs a replica set, but the error type is '", layout.error_type(), "'");
  if (weights.size() != layout.n_core()) {
    throw_input_error("there are ", weights.size(), " weights for ", layout.n_core(),
                      " replicas; member 0 and parameter variations have no weight");
  }
  if (!(weights.array() >= 0).all() || !(weights.sum() > 0 && std::isfinite(weights.sum()))) {
    throw_input_error("the weights must be finite, not negative and not all zero");
  }
  double entropy = 0;
  for (const double probability : Vector(weights / weights.sum()))
    entropy -= probability > 0 ? probability * std::log(probability) : 0;
  const double n_eff = std::exp(entropy);

  std::vector<Index> selected_indices =
      resample_systematically(weights, count.value_or(std::max<Index>(2, std::lround(n_eff))));
  const Index new_count = Index(selected_indices.size());
  Vector mean = Vector::Zero(layout.n_members());
  for (Index& index : selected_indices) mean[++index] += 1;  // replica k is member k + 1
  mean /= double(new_count);
  Mixing mixing = assemble_factored_mixing(
      layout, ErrorType::replicas,
      build_selection_factors(layout, mean, selected_indices, Vector::Ones(new_count),
                              Vector::Zero(new_count), compute_one_sigma_scale(layout)));
  mixing.description =
      format_message("unweighting to ", new_count, " replicas; ",
                     describe_unweighting_noise(weights, Vector(mean.segment(1, weights.size())), new_count));
  mixing.objection = describe_low_n_eff(n_eff, weights.size());
  return mixing;
}

Mixing to_symmetric(const ErrorSet& set) {
  const MemberLayout& layout = set.layout;
  if (layout.type() != ErrorType::hessian)
    throw_input_error("only pairs can be symmetrised, but the error type is '", layout.error_type(), "'");
  Mixing mixing = assemble_mixing(layout, ErrorType::symmhessian, layout.confidence_level(),
                                  build_central_coefficients(layout), compute_hessian_offsets(layout, false));
  const Vector& old_tolerances = set.tolerances.delta_chi2;
  Vector& delta_chi2 = mixing.tolerances.delta_chi2;
  delta_chi2.resize(old_tolerances.size() / 2);
  for (Index k = 0; k < delta_chi2.size(); ++k) {
    // ((T+ + T-) / 2)^2, expanded so that equal tolerances are reproduced exactly.
    delta_chi2[k] = (old_tolerances[2 * k] + old_tolerances[2 * k + 1]) / 4 +
                    std::sqrt(old_tolerances[2 * k] * old_tolerances[2 * k + 1]) / 2;
  }
  mixing.n_baseline = set.n_baseline / 2;
  mixing.description = "conversion of pairs to symmetric members";
  return mixing;
}

Mixing rescale(const ErrorSet& set, double confidence_level) {
  const MemberLayout& layout = set.layout;
  if (layout.type() != ErrorType::hessian && layout.type() != ErrorType::symmhessian) {
    throw_input_error(
        "only a Hessian set has a confidence level to change; LHAPDF defines replicas at one sigma");
  }
  const double scale = layout.rescaling_to(confidence_level);
  Matrix offsets = scale * build_member_coefficients(layout).middleRows(1, layout.n_core());
  offsets.col(0).setConstant(-scale);
  Mixing mixing = assemble_mixing(layout, layout.type(), confidence_level, build_central_coefficients(layout),
                                  offsets, scale);
  mixing.tolerances = {scale * scale * set.tolerances.delta_chi2, scale * set.tolerances.steps};
  mixing.n_baseline = set.n_baseline;
  mixing.description = format_message("rescaling from ", *layout.confidence_level(), "% to ",
                                      confidence_level, "% confidence");
  return mixing;
}

}  // namespace pdfreweight
