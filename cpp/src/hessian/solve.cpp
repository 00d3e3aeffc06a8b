#include "hessian/solve.hpp"

#include <algorithm>
#include <cmath>

#include "data/describe.hpp"
#include "data/stacked.hpp"
#include "hessian/gaussian_approximation.hpp"
#include "hessian/newton.hpp"
#include "hessian/replica_update.hpp"
#include "members/member_algebra.hpp"
#include "numerics/factors.hpp"
#include "numerics/parallel.hpp"
#include "numerics/symmetric_eigen.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

void check_precision(const Expansion& expansion, const Matrix& factor) {
  const Vector squares = compute_squared_column_norms(factor);
  for (Index k = 0; k < expansion.size(); ++k) {
    const double ratio = std::sqrt(squares[k]) / expansion.eigenvectors()[k].scale;
    if (ratio < 1e7) continue;
    throw_input_error("the data are ", ratio, " times more precise than the prior in eigenvector ", k + 1,
                      ", and the limit is 1e7; check the units of the errors");
  }
}

Nuisances fit_nuisances(const Likelihood& likelihood, const Expansion& expansion, const ProfileResult& result,
                        const Matrix& root, const Execution& execution) {
  const Matrix& response = likelihood.nuisance_response();
  const Index n = expansion.size();
  Nuisances nuisances = likelihood.build_nuisances();
  nuisances.values = multiply_vector(response, expansion.compute_powers(result.w));
  // The variance at fixed w, plus (ds/dw) H^-1 (ds/dw)^T.
  if (result.replica_update) {
    nuisances.errors = (likelihood.nuisance_variance() +
                        propagate_variances(*result.replica_update, response.leftCols(n), execution))
                           .cwiseSqrt();
    return nuisances;
  }
  Matrix slopes = response.leftCols(n).transpose();
  if (!expansion.is_linear()) slopes += 2 * result.w.asDiagonal() * response.middleCols(n, n).transpose();
  solve_transposed(root, slopes);
  nuisances.errors = (likelihood.nuisance_variance() + compute_squared_column_norms(slopes)).cwiseSqrt();
  return nuisances;
}

Minimum find_minimum(const Objective& objective, std::vector<PenaltyTerm>& terms,
                     std::vector<Index>& replaced_indices, int max_iterations, const Execution& execution) {
  for (;;) {
    Minimum minimum = minimise_objective(objective, max_iterations, execution);
    if (objective.expansion().replace_cubics_past_turnover(minimum.point.w.transpose(), terms,
                                                           replaced_indices))
      continue;
    if (minimum.converged) return minimum;
    throw ConvergenceError(
        format_message("no minimum was found in ", minimum.iterations, " Newton steps: the data lie ",
                       "where the expansion around the error members fails; check that they match ",
                       "the predictions, or use `approx=linear`"));
  }
}

Minimum profile_hessian_set(const Prior& prior, const Objective& objective, std::vector<PenaltyTerm>& terms,
                            const ProfileOptions& options, ProfileResult& result,
                            const Execution& execution) {
  const Expansion& expansion = objective.expansion();
  for (;;) {
    Minimum minimum =
        find_minimum(objective, terms, result.replaced_cubics, options.max_iterations, execution);
    const Objective::Point& point = minimum.point;
    result.w = point.w;
    const auto search_line = [&](const Matrix& steps, const Vector& chi2_increases) {
      // If chi2 never reaches the tolerance, because a cubic is constant past its turnover, the member is
      // placed at t = 1e12.
      Vector t(chi2_increases.size());
      for (Index k = 0; k < steps.rows(); ++k) {
        const Objective::Ray ray = objective.build_ray(point, steps.row(k));
        t[2 * k] = objective.find_chi2_increase(point, ray, chi2_increases[2 * k]).value_or(1e12);
        t[2 * k + 1] =
            objective.find_chi2_increase(point, ray.reverse_ray(), chi2_increases[2 * k + 1]).value_or(1e12);
      }
      return t;
    };
    ErrorMembers members =
        find_error_members(expansion, point.w, {point.hessian, &point}, options.new_delta_chi2, search_line);
    if (expansion.replace_cubics_past_turnover(members.w, terms, result.replaced_cubics)) continue;
    assign_error_members(prior, expansion, std::move(members), result);
    return minimum;
  }
}

void profile_replicas(const Prior& prior, const Matrix& factor, ProfileResult& result,
                      const Execution& execution) {
  ReplicaFit fit = fit_replicas(factor, *prior.global_tolerance(), execution);
  result.mixing = transform_replicas(prior.layout(), fit.w, compute_contraction(fit.update));
  result.w = std::move(fit.w);
  result.replica_update = std::move(fit.update);
  result.iterations = 1;
}

/// In the linear approximation, the old chi2 minus that of the data has its minimum one Newton step from w =
/// 0.
Minimum remove_data(const Prior& prior, const Objective& objective, const ProfileOptions& options,
                    ProfileResult& result) {
  Objective::Point point = objective.evaluate_point(Vector::Zero(prior.n_directions()));
  point.hessian = Matrix((2 * point.diagonal).asDiagonal()) - point.hessian;
  const Vector inverse_scales = point.diagonal.cwiseSqrt().cwiseInverse();
  const double min_eigenvalue =
      compute_spectrum(inverse_scales.asDiagonal() * point.hessian * inverse_scales.asDiagonal()).values[0];
  if (!(min_eigenvalue > 1e-9)) {
    throw_input_error("the data cannot be removed: along one eigenvector they carry ",
                      100 * (1 - min_eigenvalue), "% of the fit's total precision, so the ",
                      "remaining Hessian would not be positive definite. Check that the fit contained them, "
                      "with this weight and tolerance");
  }
  point.root = compute_cholesky_factor(point.hessian);
  result.w = point.w = -*compute_newton_step(point.root, point.gradient);
  assign_error_members(prior, objective.expansion(),
                       find_error_members(objective.expansion(), point.w, {point.hessian, nullptr},
                                          options.new_delta_chi2, {}),
                       result);
  return {std::move(point), 1, true};
}

/// A tolerance below the prior's moves the members inwards, and LHAPDF would shrink their uncertainty again
/// if they kept a confidence level above one sigma. That level therefore decreases in proportion, to one
/// sigma at least. The offsets of unfitted members are scaled to it, which preserves their uncertainty.
void lower_confidence_level(const Prior& prior, double new_delta_chi2, Mixing& mixing) {
  const double ratio = std::sqrt(new_delta_chi2 / prior.tolerances().delta_chi2.mean());
  const MemberLayout& layout = prior.layout();
  if (ratio > 1 - 1e-9 || layout.confidence_level().value_or(100) <= one_sigma) return;
  const double old_sigmas = 1 / compute_one_sigma_scale(layout), sigmas = std::max(1.0, ratio * old_sigmas);
  mixing.layout = layout.with_core(layout.type(), layout.n_core(),
                                   sigmas == 1 ? one_sigma : 100 * std::erf(sigmas * M_SQRT1_2));
  for (Index member = 1 + prior.n_fitted(); member < layout.n_members(); ++member) {
    mixing.coefficients.get_dense()(member, 0) += 1 - sigmas / old_sigmas;
    mixing.coefficients.get_dense()(member, member) = sigmas / old_sigmas;
  }
}

}  // namespace

void check_result(const ProfileResult& result, const Expansion& expansion,
                  const std::vector<Dataset>& datasets) {
  const auto has_same_size = [](const DatasetFit& fit, const Dataset& data) {
    return fit.pulls.size() == data.n_points();
  };
  if (result.w.size() != expansion.size() || !std::equal(result.datasets.begin(), result.datasets.end(),
                                                         datasets.begin(), datasets.end(), has_same_size))
    throw_input_error("the result was not computed from this prior and these data");
}

FactorMinimum minimise_factor(const Expansion& expansion, const Matrix& factor,
                              std::vector<Index> replaced_indices, int max_iterations,
                              const Execution& execution) {
  std::vector<PenaltyTerm> terms = expansion.build_penalty_terms(replaced_indices);
  Minimum minimum =
      find_minimum({expansion, factor, terms, execution}, terms, replaced_indices, max_iterations, execution);
  return {std::move(minimum.point), std::move(terms)};
}

// Sums offsets from the central prediction, which avoids cancellation of the members' common leading digits.
Vector compute_prediction(const Expansion& expansion, const Vector& w, const Dataset& data,
                          const Execution& execution) {
  Vector coefficients(expansion.n_members());
  expansion.write_coefficients(w, coefficients.data());
  const auto y = data.predictions().view();
  Vector predictions = Vector::Zero(y.cols());
  parallel_for_ranges(
      y.cols(), 1024, 0.25 * double(coefficients.size()), execution, "", [&](Index first, Index count) {
        const double* central = y.data() + first;
        get_kernels().add_rows(1, central + y.outerStride(), y.outerStride(), coefficients.size() - 1, count,
                               coefficients.data() + 1, 1, central, &predictions[first]);
        predictions.segment(first, count) += y.row(0).segment(first, count);
      });
  return predictions;
}

Mixing build_mixing(const Prior& prior, const Expansion& expansion, const VectorView& w,
                    const MatrixView& pairs) {
  const MemberLayout& layout = prior.layout();
  const Index n_members = layout.n_members(), n_fitted = prior.n_fitted();
  Mixing mixing{Matrix(n_members, n_members), layout, layout, n_members - 1 - n_fitted, {}, {}};
  Matrix& coefficients = mixing.coefficients.get_dense();
  coefficients.rightCols(mixing.n_carried).setZero();
  expansion.write_coefficients(w, &coefficients(0, 0));
  for (Index i = 0; i < n_fitted; ++i) {
    expansion.write_coefficients(pairs.row(layout.type() == ErrorType::hessian ? i : 2 * i),
                                 &coefficients(i + 1, 0));
  }
  for (Index member = 1 + n_fitted; member < n_members; ++member) {
    coefficients.row(member) = coefficients.row(0);
    coefficients(member, 0) -= 1;
    coefficients(member, member) = 1;
  }
  return mixing;
}

void assign_error_members(const Prior& prior, const Expansion& expansion, ErrorMembers members,
                          ProfileResult& result) {
  result.mixing = build_mixing(prior, expansion, result.w, members.w);
  const auto member_indices = Eigen::seqN(0, prior.n_fitted(), 2 / prior.layout().members_per_direction());
  result.mixing.tolerances = {members.delta_chi2(member_indices), members.steps(member_indices)};
  if (members.new_delta_chi2) lower_confidence_level(prior, *members.new_delta_chi2, result.mixing);
  result.covariance = std::move(members.covariance);
  result.rotation = std::move(members.rotation);
}

FactorFit fit_factor(const Prior& prior, const Expansion& expansion, const Matrix& factor,
                     const ProfileOptions& options, ProfileResult& result, const Execution& execution) {
  check_precision(expansion, factor);
  std::vector<PenaltyTerm> terms = expansion.build_penalty_terms(result.replaced_cubics);
  if (prior.layout().type() == ErrorType::replicas) {
    profile_replicas(prior, factor, result, execution);
    return {std::move(terms), {}};
  }
  const Objective objective(expansion, factor, terms, execution);
  Minimum minimum = options.remove ? remove_data(prior, objective, options, result)
                                   : profile_hessian_set(prior, objective, terms, options, result, execution);
  result.iterations = minimum.iterations;
  result.hessian = std::move(minimum.point.hessian);
  return {std::move(terms), std::move(minimum.point.root)};
}

std::vector<PenaltyTerm> fit_expansion(const Prior& prior, const Expansion& expansion,
                                       const std::vector<Dataset>& datasets, const Likelihood& likelihood,
                                       const ProfileOptions& options, ProfileResult& result,
                                       const Execution& execution) {
  FactorFit fit = fit_factor(prior, expansion, likelihood.factor(), options, result, execution);

  const Vector v_before = expansion.compute_powers(Vector::Zero(expansion.size())),
               v_after = expansion.compute_powers(result.w);
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    result.datasets.push_back(likelihood.describe_fit(
        d, compute_prediction(expansion, result.w, datasets[d], execution), v_before, v_after, execution));
  }
  add_totals(result);
  result.nuisances = fit_nuisances(likelihood, expansion, result, fit.root, execution);
  return std::move(fit.terms);
}

}  // namespace pdfreweight
