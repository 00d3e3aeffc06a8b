#include <doctest/doctest.h>

#include <cmath>
#include <memory>
#include <numeric>
#include <string>
#include <thread>
#include <utility>

#include "pdfreweight/pdfreweight.h"

namespace {

bool is_close(double a, double b) { return std::abs(a - b) < 1e-12; }

bool is_input_error(int status, const char* expected_text) {
  return status == PDFRW_INPUT_ERROR &&
         std::string(pdfrw_last_error()).find(expected_text) != std::string::npos;
}

/// chi2 = 4 w^2 + (2 w - 1)^2
struct OnePointFit {
  const double tolerance = 4, value = 11, uncertainty = 1, predictions[3] = {10, 12, 8};
  pdfrw_errors errors{};
  pdfrw_prior* prior = nullptr;
  pdfrw_data* data = nullptr;
  pdfrw_result* result = nullptr;
  pdfrw_chi2* term = nullptr;

  OnePointFit() {
    errors.uncorrelated = &uncertainty;
    REQUIRE(!pdfrw_prior_create("hessian", 3, 0, 1, &tolerance, 0, nullptr, 0, &prior));
    REQUIRE(!pdfrw_data_create(&data));
    REQUIRE(!pdfrw_data_add(data, nullptr, 1, &value, 3, predictions, &errors, 1));
    REQUIRE(!pdfrw_profile(prior, data, PDFRW_HIGHEST, 0, &result));
    REQUIRE(!pdfrw_chi2_create_with_tolerance(prior, data, &term));
  }
  ~OnePointFit() {
    pdfrw_prior_free(prior);
    pdfrw_data_free(data);
    pdfrw_result_free(result);
    pdfrw_chi2_free(term);
  }
};

/// Returns `*user_data` as the status, and writes no prediction.
int return_central_status(int, const double*, int, double*, void* user_data) {
  return *static_cast<int*>(user_data);
}
int return_exact_status(int, int, const double*, int, const double*, int, double*, void* user_data) {
  return *static_cast<int*>(user_data);
}

/// The predictions of OnePointFit, plus the sum of the parameters.
int predict_exactly(int n_pdfs, int, const double* coefficients, int n_parameters, const double* parameters,
                    int, double* predictions, void* user_data) {
  const double* members = static_cast<OnePointFit*>(user_data)->predictions;
  for (int i = 0; i < n_pdfs; ++i) {
    predictions[i] = std::inner_product(members, members + 3, coefficients + 3 * i, 0.0);
    for (int j = 0; j < n_parameters; ++j) predictions[i] += parameters[i * n_parameters + j];
  }
  return 0;
}

/// OnePointFit with a parameter `shift`, whose prior is 0 +- 1.
struct ParameterFit : OnePointFit {
  pdfrw_parameter shift{};
  pdfrw_parameters* parameters = nullptr;
  pdfrw_profile_options options{};

  ParameterFit() {
    shift.name = "shift";
    shift.step = shift.prior_sigma = 1;
    REQUIRE(!pdfrw_parameters_create(&parameters));
    REQUIRE(!pdfrw_parameters_add(parameters, &shift));
    options.parameters = parameters;
  }
  ~ParameterFit() { pdfrw_parameters_free(parameters); }

  int run_profile() {
    pdfrw_result_free(result);
    return pdfrw_profile_with_options(prior, data, &options, &result);
  }
};

}  // namespace

TEST_CASE("C results outlive their inputs") {
  OnePointFit fit;
  pdfrw_data_free(std::exchange(fit.data, nullptr));
  pdfrw_prior_free(std::exchange(fit.prior, nullptr));
  double w, members[3], chi2, gradient, hessian;
  CHECK(!pdfrw_result_array(fit.result, "w", 1, &w));
  CHECK(is_close(w, 0.25));
  CHECK(!pdfrw_result_apply(fit.result, 1, 3, fit.predictions, 3, members));
  CHECK(is_close(members[1], 10.5 + std::sqrt(2)));
  CHECK(!pdfrw_chi2_gradient(fit.term, 1, fit.predictions, &chi2, &gradient));
  CHECK(is_close(chi2, 0.5));
  CHECK(is_close(gradient, -1));
  CHECK(!pdfrw_chi2_hessian(fit.term, 1, 1, &fit.uncertainty, &hessian));
  CHECK(is_close(hessian, 1));
}

TEST_CASE("C term takes the members as one sigma by default") {
  OnePointFit fit;
  pdfrw_chi2_free(fit.term);
  REQUIRE(!pdfrw_chi2_create(fit.prior, fit.data, &fit.term));
  double chi2;
  CHECK(!pdfrw_chi2_value(fit.term, 1, fit.predictions, &chi2));
  CHECK(is_close(chi2, 1.0 / (1 + 2 * 2)));
}

TEST_CASE("C interface returns the weights of stored replicas") {
  OnePointFit fit;
  pdfrw_prior_free(fit.prior);
  pdfrw_result_free(fit.result);
  REQUIRE(!pdfrw_prior_create("replicas", 3, 0, 0, nullptr, 0, nullptr, 0, &fit.prior));
  REQUIRE(!pdfrw_reweight(fit.prior, fit.data, nullptr, &fit.result));
  double weights[2];  // chi2 is 1 and 9
  CHECK(!pdfrw_result_array(fit.result, "weights", 2, weights));
  CHECK(is_close(weights[1] / weights[0], std::exp(-4)));
}

TEST_CASE("C interface rejects null pointers and wrong sizes") {
  OnePointFit fit;
  double buffer[3];
  pdfrw_result* other_result = fit.result;
  CHECK(is_input_error(pdfrw_profile(nullptr, fit.data, 0, 0, &other_result),
                       "pdfrw_profile: the argument prior"));
  CHECK(!other_result);
  CHECK(is_input_error(pdfrw_profile(fit.prior, fit.data, 0, 0, nullptr), "null"));
  CHECK(is_input_error(pdfrw_profile(fit.prior, fit.data, 4, 0, &other_result), "PDFRW_CUBIC"));
  CHECK(is_input_error(pdfrw_data_add(fit.data, "", -1, buffer, 3, buffer, &fit.errors, 1), "negative"));
  CHECK(
      is_input_error(pdfrw_data_add(fit.data, "", 1, &fit.value, 3, nullptr, &fit.errors, 1), "predictions"));
  CHECK(is_input_error(pdfrw_data_add(fit.data, "", 0, nullptr, 3, nullptr, &fit.errors, 1), "no points"));
  fit.errors.correlated = &fit.uncertainty;
  CHECK(is_input_error(pdfrw_data_add(fit.data, "", 1, &fit.value, 3, fit.predictions, &fit.errors, 1),
                       "n_sources"));
  CHECK(is_input_error(pdfrw_result_array(fit.result, "mixing", 3, buffer), "must hold 9"));
  CHECK(is_input_error(pdfrw_result_array(fit.result, "weights", 3, buffer), "it has covariance"));
  CHECK(is_input_error(pdfrw_result_apply(fit.result, 1, 3, fit.predictions, 2, buffer), "must hold 3"));
  CHECK(is_input_error(pdfrw_result_write(fit.result, nullptr, "unused", 0), "source"));
  CHECK(is_input_error(pdfrw_chi2_value(fit.term, 2, fit.predictions, buffer), "2 predictions"));
  CHECK(std::isnan(buffer[0]));
}

TEST_CASE("C exact model receives the coefficients, the parameters and user_data") {
  ParameterFit fit;
  fit.options.exact_model = predict_exactly;
  fit.options.user_data = static_cast<OnePointFit*>(&fit);
  REQUIRE(!fit.run_profile());
  double shift, minimum;  // chi2 = 4 w^2 + shift^2 + (2 w + shift - 1)^2
  CHECK(!pdfrw_result_array(fit.result, "parameters", 1, &shift));
  CHECK(shift == doctest::Approx(1.0 / 3));
  CHECK(!pdfrw_result_get_figure(fit.result, "true_minimum", &minimum));
  CHECK(minimum == doctest::Approx(1.0 / 3));
}

TEST_CASE("C callbacks that fail or write no predictions end the fit") {
  ParameterFit fit;
  CHECK(is_input_error(fit.run_profile(), "no prediction depends on it"));
  int status = 0;
  fit.options.user_data = &status;
  for (const bool is_exact : {false, true}) {
    fit.options.central_model = is_exact ? nullptr : return_central_status;
    fit.options.exact_model = is_exact ? return_exact_status : nullptr;
    status = 7;
    CHECK(fit.run_profile() == PDFRW_CALLBACK_ERROR);
    CHECK(std::string(pdfrw_last_error()).find("_model returned the status 7") != std::string::npos);
    CHECK(!fit.result);
    status = 0;
    CHECK(is_input_error(fit.run_profile(), "the model's output"));
  }
}

TEST_CASE("C interface rejects invalid parameters and profile options") {
  ParameterFit fit;
  fit.options.remove = 1;
  CHECK(is_input_error(fit.run_profile(), "without parameters"));
  fit.options.max_iterations = -1;
  CHECK(is_input_error(fit.run_profile(), "max_iterations is -1"));
  CHECK(is_input_error(pdfrw_parameters_add(nullptr, &fit.shift), "parameters is null"));
  CHECK(is_input_error(pdfrw_parameters_add(fit.parameters, nullptr), "parameter is null"));
  fit.shift.templates = fit.predictions;
  CHECK(is_input_error(pdfrw_parameters_add(fit.parameters, &fit.shift), "n_nodes is 0"));
  fit.shift.n_nodes = 2;
  CHECK(is_input_error(pdfrw_parameters_add(fit.parameters, &fit.shift), "nodes is null"));
  fit.shift.nodes = fit.predictions;
  fit.shift.n_points = -1;
  CHECK(is_input_error(pdfrw_parameters_add(fit.parameters, &fit.shift), "templates has a negative size"));
}

TEST_CASE("C figures and the chi2 table check their arguments") {
  OnePointFit fit;
  double figure, partial[2];
  CHECK(!pdfrw_result_get_figure(fit.result, "coverage_pull", &figure));
  CHECK(std::isnan(figure));
  CHECK(is_input_error(pdfrw_result_get_figure(fit.result, "p", &figure), "chi2_p_value"));
  CHECK(is_input_error(pdfrw_result_get_figure(fit.result, nullptr, &figure), "name is null"));
  pdfrw_chi2_parts parts;
  CHECK(!pdfrw_compute_chi2_table(fit.prior, fit.data, &parts, nullptr, 0, nullptr, nullptr));
  CHECK(is_close(parts.total, 1.0 / (1 + 2 * 2)));
  CHECK(is_input_error(pdfrw_compute_chi2_table(fit.prior, fit.data, &parts, nullptr, 2, partial, nullptr),
                       "n_datasets is 2"));
  CHECK(is_input_error(pdfrw_prior_apply_xfitter_convention(fit.prior), "confidence_level"));
  CHECK(is_input_error(pdfrw_prior_apply_xfitter_convention(nullptr), "prior is null"));
}

TEST_CASE("C conversions accept a prior and reject invalid arguments") {
  OnePointFit fit;
  const pdfrw_source source{nullptr, fit.prior}, empty_source{};
  pdfrw_result_free(fit.result);
  REQUIRE(!pdfrw_convert_to_symmetric(&source, &fit.result));
  double mixing[6];
  CHECK(!pdfrw_result_array(fit.result, "mixing", 6, mixing));
  CHECK((is_close(mixing[3], 1) && is_close(mixing[4], 0.5) && is_close(mixing[5], -0.5)));
  CHECK(is_input_error(pdfrw_result_get_figure(fit.result, "chi2_p_value", mixing), "it has none"));
  pdfrw_result* result;
  CHECK(is_input_error(pdfrw_convert_to_symmetric(nullptr, &result), "source is null"));
  CHECK(is_input_error(pdfrw_rescale(&empty_source, 68, &result), "exactly one"));
  CHECK(is_input_error(pdfrw_convert_to_hessian(nullptr, 0, 0, &result), "set is null"));
  CHECK(is_input_error(pdfrw_unweight(&source, 2, nullptr, 0, &result), "weights is null"));
  CHECK(is_input_error(pdfrw_convert_to_replicas(&source, -1, 0, 0, 1, &result), "-1"));
  CHECK(is_input_error(pdfrw_compress(&source, 1, 2, fit.predictions, 0, 0, &result), "members"));
  CHECK(is_input_error(pdfrw_convert_from_fit(&source, -1, mixing, mixing, 0, &result), "negative"));
  CHECK(pdfrw_convert_from_fit(&source, 0, nullptr, nullptr, 0, &result) == PDFRW_INPUT_ERROR);
}

TEST_CASE("C error messages are thread-local") {
  pdfrw_refuse("mine");
  bool has_separate_error = false;
  std::thread([&] {
    has_separate_error = !*pdfrw_last_error() && is_input_error(pdfrw_data_create(nullptr), "null");
  }).join();
  CHECK(has_separate_error);
  CHECK(pdfrw_last_error() == std::string("mine"));
}
