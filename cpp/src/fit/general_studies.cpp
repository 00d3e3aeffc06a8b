#include <algorithm>
#include <cmath>

#include "data/stacked.hpp"
#include "fit/general_fit.hpp"
#include "hessian/gaussian_approximation.hpp"
#include "hessian/point_impacts.hpp"
#include "hessian/solve.hpp"
#include "members/checks.hpp"
#include "numerics/factors.hpp"
#include "pdfreweight/errors.hpp"
#include "pdfreweight/general_fit.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// Below this curvature of chi2, a parameter's uncertainty exceeds a million of its steps.
constexpr double min_parameter_curvature = 1e-12;

/// Of the pseudo-measurement in a Lagrange scan, over the observable's uncertainty at a chi2 increase of 1.
/// Any width gives a point of the profiled chi2, and a narrow one slows the minimiser.
constexpr double relative_constraint_width = 0.3;

bool are_independent(const Matrix& curvature, const std::vector<Index>& indices) {
  Matrix block = curvature(indices, indices);
  return block.diagonal().minCoeff() > min_parameter_curvature && !factorise_cholesky(block, 1e-10);
}

ProfileOptions resolve_options(const Prior& prior, ProfileOptions options) {
  if (options.parameters.empty() && !options.exact_model)
    throw_input_error("a GeneralFit needs parameters or an exact model; without them, call profile");
  options.approximation = resolve_approximation(prior, options);
  return options;
}

}  // namespace

struct GeneralFit::State {
  Prior prior;
  ProfileOptions options;
  Execution execution;
  std::vector<Dataset> datasets;
  Expansion expansion;
  Model model;
  std::vector<Index> replaced_cubics;
  std::vector<PenaltyTerm> terms;
  GeneralObjective objective;
  std::vector<bool> is_determined;
  GeneralObjective::Point minimum;
  Matrix factor;  ///< the covariance factor of the Hessian

  State(const Prior& input_prior, const std::vector<Dataset>& input_datasets, const ProfileOptions& requested,
        std::vector<Index> replaced_indices, const Execution& input_execution)
      : prior(input_prior),
        options(resolve_options(prior, requested)),
        execution(input_execution),
        datasets(convert_to_hessian_datasets(prior, input_datasets, execution)),
        expansion(prior, *options.approximation),
        model(prior, expansion, datasets, options),
        replaced_cubics(std::move(replaced_indices)),
        terms(expansion.build_penalty_terms(replaced_cubics)),
        objective(model, terms, datasets, execution) {
    fix_redundant_parameters();
    ProfileResult scratch;
    do {
      minimum = find_general_minimum(objective, model, options, scratch);
    } while (replace_cubics(minimum.x));
    factor = compute_covariance_factor(minimum.hessian);
  }

  bool replace_cubics(const Vector& x) {
    return expansion.replace_cubics_past_turnover(x.head(expansion.size()).transpose(), terms,
                                                  replaced_cubics);
  }

  /// Each w has a prior, so a flat direction of chi2 lies within the block of the parameters.
  void fix_redundant_parameters() {
    const Matrix curvature = objective.evaluate_point(Vector::Zero(model.size()), false).gauss_newton;
    std::vector<Index> free_indices;
    for (Index k = expansion.size(); k < model.size(); ++k) {
      free_indices.push_back(k);
      if (are_independent(curvature, free_indices)) continue;
      free_indices.pop_back();
      objective.fixed_indices.push_back(k);
    }
    is_determined.assign(model.steps().size(), false);
    for (std::size_t i = 0; i < free_indices.size(); ++i) {
      const auto can_replace = [&](Index fixed_index) {
        std::vector<Index> indices = free_indices;
        indices[i] = fixed_index;
        return are_independent(curvature, indices);
      };
      is_determined[free_indices[i] - expansion.size()] =
          std::none_of(objective.fixed_indices.begin(), objective.fixed_indices.end(), can_replace);
    }
  }

  /// A scan point, with the chi2 of the original fit and of the parameters' priors.
  struct ScanPoint {
    double value, penalty;
    Vector predictions;
  };

  /// Minimises from `x`, and overwrites it. `constrain` modifies the objective for this call only.
  template <class Constrain>
  ScanPoint minimise_with_constraint(Vector& x, Constrain constrain) const {
    std::vector<Index> replaced_indices = replaced_cubics;
    std::vector<PenaltyTerm> scan_terms = terms;
    GeneralObjective constrained(objective, scan_terms);
    constrained.needs_hessian = false;
    constrain(constrained);
    GeneralObjective::Point point;
    do {
      int iterations = 0;
      point = constrained.find_local_minimum(x, options.max_iterations, iterations);
    } while (expansion.replace_cubics_past_turnover(point.x.head(expansion.size()).transpose(), scan_terms,
                                                    replaced_indices));
    x = point.x;
    constrained.constraint.reset();
    return {0, constrained.compute_penalty(x), point.predictions};
  }

  LagrangeScan describe_scan(const std::vector<ScanPoint>& points) const {
    // The first row sets the multiplicative uncertainties.
    const Index count = Index(points.size()), n_rows = 2 + count;
    Matrix rows(n_rows, minimum.predictions.size());
    rows.topRows(2) << stack_predictions(datasets, 1), minimum.predictions.transpose();
    LagrangeScan scan{Vector(count), Vector(count), Matrix(datasets.size(), count)};
    for (Index i = 0; i < count; ++i) {
      rows.row(2 + i) = points[i].predictions;
      scan.values[i] = points[i].value;
      scan.penalty[i] = points[i].penalty - objective.compute_penalty(minimum.x);
    }
    const std::vector<Dataset> scanned = replace_predictions(datasets, rows);
    const auto fill = [](const Dataset& data, Index first, MatrixSpan columns) {
      columns = data.predictions().view().middleCols(first, columns.cols()).rowwise() -
                data.values().segment(first, columns.cols()).transpose();
    };
    const Likelihood likelihood(scanned, {fill, Vector::Ones(n_rows)}, execution);
    for (std::size_t d = 0; d < scanned.size(); ++d) {
      const auto compute_weighted_chi2 = [&](Index row) {
        const Vector v = Vector::Unit(n_rows, row);
        const DatasetFit fit =
            likelihood.describe_fit(d, scanned[d].predictions().view().row(row), v, v, execution);
        return fit.weight * fit.chi2_after;
      };
      const double minimum_chi2 = compute_weighted_chi2(1);
      for (Index i = 0; i < count; ++i)
        scan.datasets(Index(d), i) = compute_weighted_chi2(2 + i) - minimum_chi2;
    }
    return scan;
  }

  ParameterResponse compute_response() const {
    return compute_parameter_response(prior, model, objective, minimum, factor, execution);
  }
};

GeneralFit::GeneralFit(const Prior& prior, const std::vector<Dataset>& datasets,
                       const ProfileOptions& options, std::vector<Index> replaced_cubics,
                       const Execution& execution)
    : state_(std::make_unique<State>(prior, datasets, options, std::move(replaced_cubics), execution)) {}

GeneralFit::~GeneralFit() = default;

const std::vector<bool>& GeneralFit::is_determined() const { return state_->is_determined; }

FittedParameters GeneralFit::describe_parameters() const {
  const State& s = *state_;
  return describe_fitted_parameters(s.prior, s.model, s.objective, s.datasets, s.minimum, s.factor,
                                    s.execution);
}

ParameterVariances GeneralFit::split_variances(const std::set<std::string>& scale_names) const {
  const State& s = *state_;
  if (s.model.steps().size() == 0) return {};
  const ParameterCovariances parts = propagate_to_parameters(
      s.compute_response(), s.datasets, s.prior.uncertain_tolerances().size() / 2, scale_names);
  return {parts.uncorrelated.diagonal(), parts.correlated.diagonal(), parts.matrix.diagonal(),
          parts.scale.diagonal(),        parts.pdf.diagonal(),        parts.prior.diagonal()};
}

PartialFit GeneralFit::compute_partial_fit() const {
  const State& s = *state_;
  const Index n = s.expansion.size();
  const Vector variances =
      compute_squared_column_norms(compute_covariance_factor(compute_member_hessian(s.model, s.minimum)));
  PartialFit fit{s.minimum.x.head(n), double(n)};
  for (Index k = 0; k < n; ++k) {
    fit.constrained_directions -=
        variances[k] * s.options.new_delta_chi2.value_or(std::pow(s.expansion.eigenvectors()[k].scale, 2));
  }
  return fit;
}

LagrangeScan GeneralFit::scan_parameter(Index parameter_index, const VectorView& values) const {
  const State& s = *state_;
  if (parameter_index < 0 || parameter_index >= s.model.steps().size())
    throw_input_error("parameter_index is ", parameter_index, ", but the parameter count is ",
                      s.model.steps().size());
  if (!values.allFinite()) throw_input_error("the values of a parameter scan must be finite");
  const Index k = s.expansion.size() + parameter_index;
  const Vector covariances = multiply_transposed(s.factor.col(k), s.factor).row(0);
  std::vector<State::ScanPoint> points;
  for (Index i = 0; i < values.size(); ++i) {
    const double target =
        (values[i] - s.model.parameters()[parameter_index].value) / s.model.steps()[parameter_index];
    Vector x = s.minimum.x + (target - s.minimum.x[k]) / covariances[k] * covariances;
    if (!s.model.predict(x.transpose(), s.objective.is_exact, s.execution).allFinite()) continue;
    try {
      points.push_back(s.minimise_with_constraint(
          x, [&](GeneralObjective& objective) { objective.fixed_indices.push_back(k); }));
      points.back().value = values[i];
    } catch (const ConvergenceError&) {
      continue;
    }
  }
  return s.describe_scan(points);
}

LagrangeScan GeneralFit::scan_observable(const ProfileResult& result, const VectorView& observable,
                                         const VectorView& multiples) const {
  const State& s = *state_;
  check_result(result, s.expansion, s.datasets);
  const Index n_members = s.prior.layout().n_members(),
              n_used = has_fitted_variation(s.model) ? n_members : s.expansion.n_members();
  check_member_count(observable, n_members, n_used, "the observable");
  if (!multiples.allFinite()) throw_input_error("the scan positions in multiples must be finite");
  const Matrix new_members = result.mixing.apply(Matrix(observable.head(n_used)), s.execution);
  const double width =
      uncertainty(result.mixing.layout.leading(new_members.rows()), new_members).symmetric[0];

  GeneralObjective::Constraint constraint{Vector::Zero(n_members), 0, 0};
  constraint.members.head(n_used) = observable.head(n_used);
  const auto evaluate_observable = [&](const Matrix& x) {
    return multiply_vector(s.model.compute_coefficients(x), constraint.members);
  };
  const Matrix center = s.minimum.x.transpose();
  const double central = evaluate_observable(center)[0];
  // The rows of the factor are independent steps that increase chi2 by 1.
  const Vector shifts = (evaluate_observable(s.factor.rowwise() + center.row(0)) -
                         evaluate_observable((-s.factor).rowwise() + center.row(0))) /
                        2;
  if (width == 0 || shifts.norm() == 0)
    throw_input_error("the observable does not depend on the fitted eigenvectors");
  constraint.sigma = relative_constraint_width * shifts.norm();

  std::vector<State::ScanPoint> points;
  for (Index i = 0; i < multiples.size(); ++i) {
    // The fit opposes the constraint, so for a quadratic chi2 this target gives the requested position.
    constraint.target = central + multiples[i] * width * (1 + std::pow(relative_constraint_width, 2));
    Vector x = s.minimum.x;
    points.push_back(s.minimise_with_constraint(
        x, [&](GeneralObjective& objective) { objective.constraint = constraint; }));
    points.back().value = evaluate_observable(x.transpose())[0];
  }
  return s.describe_scan(points);
}

PointImpacts GeneralFit::compute_point_impacts(const ProfileResult& result) const {
  const State& s = *state_;
  check_result(result, s.expansion, s.datasets);
  Matrix rows(s.model.size() + 1, s.minimum.predictions.size());
  rows << s.minimum.jacobian, (s.minimum.predictions - stack_values(s.datasets)).transpose();
  const Likelihood& likelihood = s.objective.likelihood();
  return pdfreweight::compute_point_impacts(likelihood.apply_precision(std::move(rows), s.execution),
                                            likelihood.compute_precision_diagonal(s.execution),
                                            s.minimum.hessian, result, s.execution);
}

}  // namespace pdfreweight
