// profile and reweight for C.
#include <cmath>

#include "c/boundary.hpp"
#include "data/stacked.hpp"
#include "hessian/solve.hpp"

using namespace pdfreweight;
using namespace pdfreweight::c;

namespace {

static_assert(int(Trust::unusable) == PDFRW_UNUSABLE &&
              int(Approximation::cubic) == PDFRW_CUBIC - PDFRW_LINEAR &&
              int(WeightFormula::chi_squared) == PDFRW_CHI_SQUARED);

Vector flatten_matrix(const Matrix& matrix) { return Eigen::Map<const Vector>(matrix.data(), matrix.size()); }

template <class Result>
pdfrw_result convert_result(const Result& input) {
  pdfrw_result result = wrap_mixing(input.mixing);
  const Verdict& verdict = input.verdict;
  result.summary.chi2_before = input.chi2_before;
  result.summary.chi2_after = input.chi2_after;
  result.summary.penalty = input.penalty;
  result.summary.penalty_ratio = input.penalty_ratio;
  result.summary.n_data = int(input.n_data);
  result.summary.trust = int(verdict.trust);
  result.figures = {{"chi2_p_value", verdict.chi2_p_value},
                    {"penalty_p_value", verdict.penalty_p_value},
                    {"approximation_gap", verdict.approximation_gap},
                    {"coverage_pull", verdict.coverage_pull},
                    {"curvature_error", verdict.curvature_error}};
  for (const std::string& line : verdict.reasons) result.verdict += line + '\n';
  for (const std::string& line : verdict.notes) result.verdict += line + '\n';
  if (!result.verdict.empty()) result.verdict.pop_back();

  const auto concatenate_field = [&](Vector DatasetFit::* field) {
    std::vector<double> values;
    for (const DatasetFit& fit : input.datasets)
      values.insert(values.end(), (fit.*field).begin(), (fit.*field).end());
    return Vector(Eigen::Map<const Vector>(values.data(), Index(values.size())));
  };
  result.arrays = {{"w", input.w},
                   {"theory_before", concatenate_field(&DatasetFit::theory_before)},
                   {"theory_after", concatenate_field(&DatasetFit::theory_after)},
                   {"shifted_data", concatenate_field(&DatasetFit::shifted_data)},
                   {"pulls", concatenate_field(&DatasetFit::pulls)},
                   {"nuisances", input.nuisances.values},
                   {"nuisance_errors", input.nuisances.errors}};
  return result;
}

pdfrw_result convert_profile_result(const ProfileResult& fit) {
  pdfrw_result result = convert_result(fit);
  result.replica_update = fit.replica_update;
  result.arrays.insert({{"covariance", flatten_matrix(fit.covariance)},
                        {"parameters", fit.parameters.values},
                        {"parameter_errors", fit.parameters.errors},
                        {"parameter_pdf_errors", fit.parameters.pdf_errors},
                        {"parameter_other_errors", fit.parameters.other_errors},
                        {"parameter_covariance", flatten_matrix(fit.parameters.covariance)}});
  const auto get_cross_term = [&](double CrossTerms::* field) {
    return fit.cross_terms ? std::optional(*fit.cross_terms.*field) : std::nullopt;
  };
  result.figures.insert({{"largest_shift", fit.largest_shift},
                         {"largest_rotation", fit.largest_rotation},
                         {"parameter_penalty", fit.parameters.penalty},
                         {"chi2_of_expansion", get_cross_term(&CrossTerms::chi2_of_expansion)},
                         {"true_chi2_there", get_cross_term(&CrossTerms::true_chi2_there)},
                         {"true_minimum", get_cross_term(&CrossTerms::true_minimum)},
                         {"cross_term_shift", get_cross_term(&CrossTerms::shift)}});
  return result;
}

void check_callback_status(int status, const char* name) {
  if (status != 0) throw CallbackError(std::string(name) + " returned the status " + std::to_string(status));
}

// The output of a callback starts as NaN, so that the fit rejects predictions that were not written.
CentralModel wrap_central_model(pdfrw_central_model callback, void* user_data, int n_points) {
  return [=](const VectorView& parameters) {
    Vector predictions = Vector::Constant(n_points, NAN);
    check_callback_status(
        callback(int(parameters.size()), parameters.data(), n_points, predictions.data(), user_data),
        "central_model");
    return predictions;
  };
}

ExactModel wrap_exact_model(pdfrw_exact_model callback, void* user_data, int n_points) {
  // The arguments are copied to Matrix, because the rows of a MatrixView need not be contiguous.
  return [=](const Matrix& coefficients, const Matrix& parameters) {
    Matrix predictions = Matrix::Constant(coefficients.rows(), n_points, NAN);
    check_callback_status(
        callback(int(coefficients.rows()), int(coefficients.cols()), coefficients.data(),
                 int(parameters.cols()), parameters.data(), n_points, predictions.data(), user_data),
        "exact_model");
    return predictions;
  };
}

ProfileOptions convert_profile_options(const pdfrw_profile_options& input, const Prior& prior, int n_points) {
  if (input.approximation < PDFRW_AUTOMATIC || input.approximation > PDFRW_CUBIC)
    throw_input_error(
        "the approximation must be PDFRW_AUTOMATIC, PDFRW_HIGHEST, PDFRW_LINEAR, PDFRW_QUADRATIC or "
        "PDFRW_CUBIC");
  if (input.max_iterations < 0)
    throw_input_error("max_iterations is ", input.max_iterations, "; it must not be negative");
  ProfileOptions options;
  if (input.approximation >= PDFRW_LINEAR)
    options.approximation = Approximation(input.approximation - PDFRW_LINEAR);
  if (input.approximation == PDFRW_HIGHEST && !input.remove)
    options.approximation = get_highest_approximation(prior);
  options.new_delta_chi2 = zero_to_nullopt(input.new_delta_chi2);
  if (input.max_iterations) options.max_iterations = input.max_iterations;
  options.remove = input.remove;
  if (input.parameters) options.parameters = input.parameters->parameters;
  if (input.central_model)
    options.central_model = wrap_central_model(input.central_model, input.user_data, n_points);
  if (input.exact_model) options.exact_model = wrap_exact_model(input.exact_model, input.user_data, n_points);
  return options;
}

pdfrw_result run_profile(const pdfrw_prior* prior, const pdfrw_data* data,
                         const pdfrw_profile_options& options) {
  const Prior& core_prior = require_non_null(prior, "prior")->prior;
  const std::vector<Dataset>& datasets = require_non_null(data, "data")->datasets;
  return convert_profile_result(
      profile(core_prior, datasets, convert_profile_options(options, core_prior, int(count_points(datasets))),
              get_execution()));
}

}  // namespace

int pdfrw_profile(const pdfrw_prior* prior, const pdfrw_data* data, int approximation, double new_delta_chi2,
                  pdfrw_result** result) {
  pdfrw_profile_options options{};
  options.approximation = approximation;
  options.new_delta_chi2 = new_delta_chi2;
  return create_handle(__func__, result, [&] { return run_profile(prior, data, options); });
}

int pdfrw_profile_with_options(const pdfrw_prior* prior, const pdfrw_data* data,
                               const pdfrw_profile_options* options, pdfrw_result** result) {
  return create_handle(__func__, result, [&] {
    return run_profile(prior, data, options ? *options : pdfrw_profile_options{});
  });
}

int pdfrw_reweight(const pdfrw_prior* prior, const pdfrw_data* data, const pdfrw_reweight_options* options,
                   pdfrw_result** result) {
  return create_handle(__func__, result, [&] {
    const pdfrw_reweight_options c_options = options ? *options : pdfrw_reweight_options{};
    if (c_options.formula != PDFRW_GIELE_KELLER && c_options.formula != PDFRW_CHI_SQUARED)
      throw_input_error("the formula must be PDFRW_GIELE_KELLER or PDFRW_CHI_SQUARED");
    const ReweightOptions reweight_options{WeightFormula(c_options.formula),
                                           zero_to_nullopt(c_options.divisor),
                                           zero_to_nullopt<Index>(c_options.n_replicas),
                                           {std::uint64_t(c_options.seed), c_options.asymmetric != 0},
                                           zero_to_nullopt<Index>(c_options.n_unweighted)};
    auto fit = reweight(require_non_null(prior, "prior")->prior, require_non_null(data, "data")->datasets,
                        reweight_options, get_execution());
    pdfrw_result converted = convert_result(fit);
    converted.summary.n_eff = fit.n_eff;
    converted.arrays["w_error"] = fit.w_error;
    converted.arrays["weights"] = fit.weights;
    converted.gaussian = std::move(fit.gaussian);
    return converted;
  });
}
