#include "fit/general_fit.hpp"

#include <cmath>
#include <iomanip>

#include "data/describe.hpp"
#include "data/stacked.hpp"
#include "hessian/error_members.hpp"
#include "hessian/solve.hpp"
#include "members/member_algebra.hpp"
#include "numerics/factors.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

using Point = GeneralObjective::Point;

/// Returns dx/dx_i at the minimum over the variables `profiled_indices`, with a row for each variable i that
/// is not among them. All other variables are fixed.
Matrix compute_profiled_steps(const Matrix& hessian, const std::vector<Index>& profiled_indices) {
  Matrix steps = Matrix::Identity(hessian.rows(), hessian.rows());
  if (profiled_indices.empty()) return steps;
  const Matrix covariance =
      compute_gram(compute_covariance_factor(hessian(profiled_indices, profiled_indices)));
  steps(Eigen::indexing::all, profiled_indices) =
      -multiply_matrices(Matrix(hessian(Eigen::indexing::all, profiled_indices)), covariance);
  return steps;
}

/// The indices in x of the parameters. Those of parameter variations are included only if `with_variations`.
std::vector<Index> list_parameter_indices(const Model& model, bool with_variations) {
  std::vector<Index> indices;
  Index index = model.size() - model.steps().size();
  for (const Parameter& parameter : model.parameters()) {
    if (with_variations || parameter.members.empty()) indices.push_back(index);
    ++index;
  }
  return indices;
}

/// The Hessian of w, with the parameters `profiled_indices` at their minimum for each w.
struct Marginal {
  Matrix steps;  ///< dx/dw, as w x variables
  Matrix hessian;

  Marginal(const Matrix& joint_hessian, Index n, const std::vector<Index>& profiled_indices)
      : steps(compute_profiled_steps(joint_hessian, profiled_indices).topRows(n)),
        hessian(multiply_matrices(steps, joint_hessian.leftCols(n))) {}
};

/// Shifts all members to the fitted parameter values. `pairs` holds the error members' w.
void apply_parameters_to_mixing(const Model& model, const Point& minimum, const Marginal& marginal,
                                const Matrix& pairs, Mixing& mixing) {
  const Index n = pairs.cols(), n_fitted = mixing.tolerances.delta_chi2.size();
  const Matrix offsets =
      pairs(Eigen::seqN(0, n_fitted, pairs.rows() / n_fitted), Eigen::seqN(0, n)).rowwise() -
      minimum.x.head(n).transpose();
  const Vector central = model.compute_coefficients(minimum.x.transpose()).row(0);
  mixing.coefficients.get_dense().bottomRows(mixing.n_carried).rowwise() +=
      (central.transpose() - mixing.coefficients.row(0)).eval();
  mixing.coefficients.get_dense().row(0) = central;
  mixing.coefficients.get_dense().middleRows(1, n_fitted) = model.compute_coefficients(
      Matrix(multiply_matrices(offsets, marginal.steps).rowwise() + minimum.x.transpose()));
}

/// As in an LHAPDF `+as` set, a parameter variation is the best fit at another value of its parameter. That
/// value differs from the fitted one by the parameter's uncertainty, but at most by the old variation's
/// offset, so that adding data does not increase the parameter's uncertainty in the set.
void assign_fitted_variations(const Model& model, const Point& minimum, ProfileResult& result) {
  const Index n = result.w.size();
  std::vector<Index> profiled_indices = list_parameter_indices(model, false);
  for (Index k = 0; k < n; ++k) profiled_indices.push_back(k);
  const Matrix steps = compute_profiled_steps(minimum.hessian, profiled_indices);
  Mixing& mixing = result.mixing;
  const double old_scale = compute_one_sigma_scale(mixing.old_layout),
               new_scale = compute_one_sigma_scale(mixing.layout);
  for (Index j = 0; j < model.steps().size(); ++j) {
    const Parameter& parameter = model.parameters()[j];
    if (parameter.members.empty()) continue;
    const double old_offset = (parameter.nodes.array() - parameter.value).abs().mean();
    const double error = result.parameters.errors[j], old_error = old_scale * old_offset;
    const double multiple = std::min(error, old_error) / new_scale / model.steps()[j];
    for (Index side = 0; side < 2; ++side) {
      const double sign = parameter.nodes[side] > parameter.nodes[1 - side] ? 1 : -1;
      mixing.coefficients.get_dense().row(parameter.members[side]) =
          model.compute_coefficients(Matrix(minimum.x.transpose() + sign * multiple * steps.row(n + j)));
    }
    if (error > old_error) {
      result.verdict.notes.push_back(format_message(
          std::setprecision(2), "these data determine ", parameter.name, " to +- ", error,
          ", less precisely than the set states it; the new set's variation members keep their +- ",
          old_error, " (68%), around the fitted value"));
    }
    if (const double ratio = std::abs(result.parameters.values[j] - parameter.value) / old_offset;
        ratio > 2) {
      result.verdict.doubt(
          Trust::caution,
          format_message(std::setprecision(3), "the fitted ", parameter.name, " lies ", ratio,
                         " times as far from the set's value as its variation members, so the predictions ",
                         "and the new set are extrapolated"));
    }
  }
}

/// Two templates state a linear dependence, which holds at any value. More only sample an unknown one.
void check_template_ranges(const Model& model, ProfileResult& result) {
  for (Index j = 0; j < model.steps().size(); ++j) {
    const Parameter& parameter = model.parameters()[j];
    if (parameter.templates.rows() < 3) continue;
    const double low = parameter.nodes.minCoeff(), high = parameter.nodes.maxCoeff();
    const double value = result.parameters.values[j], error = result.parameters.errors[j];
    const double excess = std::max(low - value, value - high);
    const std::string range = format_message(" the range of its predictions, ", low, " to ", high);
    if (excess > 1e-6 * (high - low)) {
      result.verdict.doubt(Trust::caution,
                           format_message("the fitted ", parameter.name, " = ", value, " lies outside", range,
                                          ", so they are extrapolated; add predictions beyond that value"));
    } else if (excess + error > 0) {
      result.verdict.notes.push_back(format_message("the uncertainty of ", parameter.name, " extends beyond",
                                                    range, ", where they are extrapolated"));
    }
  }
}

}  // namespace

Matrix compute_covariance_factor(Matrix hessian) {
  Matrix factor = Matrix::Identity(hessian.rows(), hessian.rows());
  factorise_cholesky(hessian);
  solve_transposed(hessian, factor);
  return factor;
}

bool has_fitted_variation(const Model& model) {
  return Index(list_parameter_indices(model, false).size()) < model.steps().size();
}

Point find_general_minimum(GeneralObjective& objective, const Model& model, const ProfileOptions& options,
                           ProfileResult& result) {
  objective.is_exact = false;
  const Point expanded_minimum =
      objective.find_local_minimum(Vector::Zero(model.size()), options.max_iterations, result.iterations);
  if (!options.exact_model) return expanded_minimum;
  objective.is_exact = true;
  const double exact_chi2_at_expanded = objective.compute_chi2(expanded_minimum.x.transpose())[0];
  Point exact_minimum =
      objective.find_local_minimum(expanded_minimum.x, options.max_iterations, result.iterations);
  const Vector displacement = exact_minimum.x - expanded_minimum.x;
  result.cross_terms = {expanded_minimum.value, exact_chi2_at_expanded, exact_minimum.value,
                        std::sqrt(displacement.dot(multiply_vector(exact_minimum.hessian, displacement)))};
  return exact_minimum;
}

Matrix compute_member_hessian(const Model& model, const Point& minimum) {
  return Marginal(minimum.hessian, model.size() - model.steps().size(), list_parameter_indices(model, false))
      .hessian;
}

ParameterResponse compute_parameter_response(const Prior& prior, const Model& model,
                                             const GeneralObjective& objective, const Point& minimum,
                                             const Matrix& factor, const Execution& execution) {
  const Index p = model.steps().size();
  // The gradient vanishes for any data, so H dx = J C^-1 d(data) + precisions d(prior means).
  const Matrix inverse_rows = model.steps().asDiagonal() * multiply_transposed(factor.rightCols(p), factor);
  ParameterResponse response;
  response.data = objective.likelihood().apply_precision(
      multiply_matrices(inverse_rows, minimum.jacobian, execution), execution);
  response.priors = inverse_rows.rightCols(p) * objective.precisions().cwiseSqrt().asDiagonal();
  const Matrix deviations = model.compute_member_deviations(minimum.x, objective.is_exact, execution);
  response.members = compute_one_sigma_scale(prior.layout()) *
                     multiply_matrices(response.data, transpose_matrix(deviations), execution);
  return response;
}

FittedParameters describe_fitted_parameters(const Prior& prior, const Model& model,
                                            const GeneralObjective& objective,
                                            const std::vector<Dataset>& datasets, const Point& minimum,
                                            const Matrix& factor, const Execution& execution) {
  FittedParameters fitted;
  if (model.steps().size() == 0) return fitted;
  for (const Parameter& parameter : model.parameters()) fitted.names.push_back(parameter.name);
  fitted.values = model.compute_parameter_values(minimum.x);
  fitted.penalty = objective.compute_parameter_penalty(minimum.x);
  assign_parameter_errors(
      propagate_to_parameters(compute_parameter_response(prior, model, objective, minimum, factor, execution),
                              datasets, prior.uncertain_tolerances().size() / 2, {}),
      fitted);
  return fitted;
}

std::vector<PenaltyTerm> fit_general_model(const Prior& prior, const Expansion& expansion,
                                           const std::vector<Dataset>& datasets,
                                           const ProfileOptions& options, ProfileResult& result,
                                           const Execution& execution) {
  const Index n = expansion.size();
  const Model model(prior, expansion, datasets, options);
  std::vector<PenaltyTerm> terms = expansion.build_penalty_terms(result.replaced_cubics);
  GeneralObjective objective(model, terms, datasets, execution);
  for (;;) {
    const Point minimum = find_general_minimum(objective, model, options, result);
    result.w = minimum.x.head(n);
    if (expansion.replace_cubics_past_turnover(result.w.transpose(), terms, result.replaced_cubics)) continue;
    const Marginal marginal(minimum.hessian, n, list_parameter_indices(model, false));
    const auto search_line = [&](const Matrix& steps, const Vector& chi2_increases) {
      Matrix signed_steps(2 * n, n);
      for (Index member = 0; member < 2 * n; ++member)
        signed_steps.row(member) = (member % 2 ? -1 : 1) * steps.row(member / 2);
      return objective.search_line(minimum, multiply_matrices(signed_steps, marginal.steps), chi2_increases);
    };
    ErrorMembers members = find_error_members(expansion, result.w, {marginal.hessian, nullptr},
                                              options.new_delta_chi2, search_line);
    if (expansion.replace_cubics_past_turnover(members.w, terms, result.replaced_cubics)) continue;

    assign_error_members(prior, expansion, members, result);
    apply_parameters_to_mixing(model, minimum, marginal, members.w, result.mixing);
    result.hessian = Marginal(minimum.hessian, n, list_parameter_indices(model, true)).hessian;
    const Matrix factor = compute_covariance_factor(minimum.hessian);
    result.parameters =
        describe_fitted_parameters(prior, model, objective, datasets, minimum, factor, execution);
    if (has_fitted_variation(model)) assign_fitted_variations(model, minimum, result);
    check_template_ranges(model, result);
    if (result.cross_terms) result.cross_terms->shift /= std::sqrt(members.delta_chi2.mean());

    Matrix predictions(2 + model.size(), minimum.predictions.size());
    predictions << stack_predictions(datasets, 1), minimum.predictions.transpose(),
        multiply_matrices(factor, minimum.jacobian, execution);
    describe_data(datasets, predictions, result, execution);
    return terms;
  }
}

}  // namespace pdfreweight
