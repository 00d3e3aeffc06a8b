// The chi2 table, the verdict's figures, free parameters, exact mode, removal and conversions.
// It needs the sets PDF4LHC21_40_pdfas and NNPDF30_nlo_as_0118.
#include <pdfreweight/pdfreweight.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 3 };

typedef struct {
  pdfrw_set* pdf;
  int n_members;
  double* xf;  // [member][point]
} Gluon;

static void check_status(int status) {
  if (status == PDFRW_OK) return;
  fprintf(stderr, "%s\n", pdfrw_last_error());
  exit(1);
}

static void print_values(const char* name, int size, const double* values) {
  printf("%s", name);
  for (int i = 0; i < size; ++i) printf(" %.15g", values[i]);
  printf("\n");
}

// Prints the new central values and upper uncertainties of the gluon, and frees `result`.
static void print_band(const char* name, pdfrw_result* result, const Gluon* gluon) {
  double band[2 * N], minus[N];
  check_status(pdfrw_result_uncertainty(result, N, gluon->n_members, gluon->xf, band, band + N, minus));
  print_values(name, 2 * N, band);
  pdfrw_result_free(result);
}

static Gluon load_gluon(const char* set_name) {
  const double x[N] = {0.01, 0.1, 0.3}, q[N] = {100, 100, 100};
  Gluon gluon;
  check_status(pdfrw_set_open(set_name, NULL, &gluon.pdf));
  check_status(pdfrw_set_size(gluon.pdf, &gluon.n_members));
  gluon.xf = malloc(gluon.n_members * N * sizeof(double));
  check_status(pdfrw_set_xf(gluon.pdf, 21, N, x, q, gluon.n_members, gluon.xf));
  return gluon;
}

static void print_goodness_of_fit(const pdfrw_prior* prior, const pdfrw_data* data) {
  pdfrw_chi2_parts with_pdf, without_pdf;
  double partial[2], p_values[2];
  check_status(pdfrw_compute_chi2_table(prior, data, &with_pdf, &without_pdf, 1, partial, NULL));
  print_values("chi2_table", 4,
               (double[]){with_pdf.total, with_pdf.p_value, with_pdf.pdf_penalty, without_pdf.total});
  print_values("partial", 2, partial);

  pdfrw_result* result;
  check_status(pdfrw_profile(prior, data, PDFRW_AUTOMATIC, 0, &result));
  check_status(pdfrw_result_get_figure(result, "chi2_p_value", &p_values[0]));
  check_status(pdfrw_result_get_figure(result, "penalty_p_value", &p_values[1]));
  print_values("p_values", 2, p_values);
  pdfrw_result_free(result);
}

// The last parameter scales the central prediction.
static int predict_central(int n_parameters, const double* parameters, int n_points, double* predictions,
                           void* user_data) {
  const Gluon* gluon = user_data;
  for (int i = 0; i < n_points; ++i) predictions[i] = parameters[n_parameters - 1] * gluon->xf[i];
  return 0;
}

static void fit_parameters(const pdfrw_prior* prior, const pdfrw_data* data, Gluon* gluon) {
  const double couplings[2] = {0.117, 0.119}, masses[2] = {79, 81},
               templates[2 * N] = {1, 1, 1, 1, 1.02, 1.1};
  const int members[2] = {41, 42};
  const pdfrw_parameter definitions[3] = {
      {.name = "alpha_s", .value = 0.118, .n_nodes = 2, .nodes = couplings, .members = members},
      {.name = "mass",
       .value = 80,
       .n_nodes = 2,
       .nodes = masses,
       .n_points = N,
       .templates = templates,
       .relative = 1},
      {.name = "scale", .value = 1, .step = 0.01, .prior_mean = 1, .prior_sigma = 0.02}};
  pdfrw_parameters* parameters;
  check_status(pdfrw_parameters_create(&parameters));
  for (int j = 0; j < 3; ++j) check_status(pdfrw_parameters_add(parameters, &definitions[j]));

  pdfrw_result* result;
  double values[3], errors[3];
  const pdfrw_profile_options options = {
      .parameters = parameters, .central_model = predict_central, .user_data = gluon};
  check_status(pdfrw_profile_with_options(prior, data, &options, &result));
  check_status(pdfrw_result_array(result, "parameters", 3, values));
  check_status(pdfrw_result_array(result, "parameter_errors", 3, errors));
  print_values("parameters", 3, values);
  print_values("parameter_errors", 3, errors);
  pdfrw_result_free(result);
  pdfrw_parameters_free(parameters);
}

// An observable that is quadratic in the gluon, as a cross section with two hadrons is.
static int predict_exactly(int n_pdfs, int n_members, const double* coefficients, int n_parameters,
                           const double* parameters, int n_points, double* predictions, void* user_data) {
  const Gluon* gluon = user_data;
  (void)parameters;
  if (n_parameters != 0) return 1;  // ends the fit with PDFRW_CALLBACK_ERROR
  for (int pdf = 0; pdf < n_pdfs; ++pdf) {
    for (int i = 0; i < n_points; ++i) {
      double xf = 0;
      for (int m = 0; m < n_members; ++m) xf += coefficients[pdf * n_members + m] * gluon->xf[m * N + i];
      predictions[pdf * n_points + i] = xf * xf / gluon->xf[i];
    }
  }
  return 0;
}

static void profile_exactly(const pdfrw_prior* prior, const pdfrw_data* data, Gluon* gluon) {
  pdfrw_result* result;
  double minimum;
  const pdfrw_profile_options options = {.exact_model = predict_exactly, .user_data = gluon};
  check_status(pdfrw_profile_with_options(prior, data, &options, &result));
  check_status(pdfrw_result_get_figure(result, "true_minimum", &minimum));
  print_values("true_minimum", 1, &minimum);
  print_band("exact", result, gluon);
}

static void convert_hessian_set(const Gluon* gluon) {
  const double w[2] = {0.5, -0.2}, covariance[2 * 2] = {0.5, 0.1, 0.1, 0.8};
  pdfrw_result* result;
  const pdfrw_source source = {.set = gluon->pdf};
  check_status(pdfrw_convert_to_replicas(&source, 50, /*seed*/ 7, /*asymmetric*/ 0, /*centred*/ 1, &result));
  print_band("replicas", result, gluon);
  check_status(pdfrw_rescale(&source, 90, &result));
  print_band("rescaled", result, gluon);
  check_status(pdfrw_compress(&source, N, gluon->n_members, gluon->xf, 2, 0, &result));
  print_band("compressed", result, gluon);
  check_status(pdfrw_convert_from_fit(&source, 2, w, covariance, 0, &result));
  print_band("from_fit", result, gluon);
}

static void convert_replica_set(void) {
  const Gluon gluon = load_gluon("NNPDF30_nlo_as_0118");
  pdfrw_result* result;
  double weights[100];
  for (int k = 0; k < 100; ++k) weights[k] = k + 1;
  check_status(pdfrw_unweight(&(pdfrw_source){.set = gluon.pdf}, 100, weights, 20, &result));
  print_band("unweighted", result, &gluon);
  check_status(pdfrw_convert_to_hessian(gluon.pdf, 10, 0, &result));
  print_band("hessian", result, &gluon);
  pdfrw_set_free(gluon.pdf);
  free(gluon.xf);
}

static void symmetrise_pairs(void) {
  const double tolerance = 1, old_values[5] = {10, 12, 9, 10.5, 9};
  double new_values[3];
  pdfrw_prior* prior;
  pdfrw_result* result;
  check_status(pdfrw_prior_create("hessian", 5, 0, 1, &tolerance, 0, NULL, 0, &prior));
  check_status(pdfrw_convert_to_symmetric(&(pdfrw_source){.prior = prior}, &result));
  check_status(pdfrw_result_apply(result, 1, 5, old_values, 3, new_values));
  print_values("symmetric", 3, new_values);
  pdfrw_result_free(result);
  pdfrw_prior_free(prior);
}

int main(void) {
  const double tolerance = 10, values[N] = {8.1, 0.87, 0.08}, sigma[N] = {0.1, 0.02, 0.005};
  Gluon gluon = load_gluon("PDF4LHC21_40_pdfas");
  pdfrw_prior* prior;
  pdfrw_data* data;
  pdfrw_result* result;
  check_status(pdfrw_set_prior(gluon.pdf, 1, &tolerance, 0, &prior));
  check_status(pdfrw_data_create(&data));
  check_status(pdfrw_data_add(data, "gluon", N, values, gluon.n_members, gluon.xf,
                              &(pdfrw_errors){.uncorrelated = sigma}, 1));

  print_goodness_of_fit(prior, data);
  fit_parameters(prior, data, &gluon);
  profile_exactly(prior, data, &gluon);

  check_status(pdfrw_profile_with_options(prior, data, &(pdfrw_profile_options){.remove = 1}, &result));
  print_band("removed", result, &gluon);

  check_status(pdfrw_prior_apply_xfitter_convention(prior));
  check_status(pdfrw_profile(prior, data, PDFRW_AUTOMATIC, 0, &result));
  print_band("xfitter", result, &gluon);

  convert_hessian_set(&gluon);
  convert_replica_set();
  symmetrise_pairs();

  pdfrw_data_free(data);
  pdfrw_prior_free(prior);
  pdfrw_set_free(gluon.pdf);
  free(gluon.xf);
  return 0;
}
