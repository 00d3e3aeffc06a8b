// Pseudodata for the gluon at three points, with two correlated systematics: gluon CT14nlo out/New
#include <pdfreweight/pdfreweight.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 3 };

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

int main(int argc, char** argv) {
  const double x[N] = {0.01, 0.1, 0.3}, q[N] = {100, 100, 100};
  const double values[N] = {7.9, 0.87, 0.08}, sigma[N] = {0.02, 0.004, 0.001};
  const double beta[2][N] = {{0.04, 0.005, 0.0004}, {0.01, 0, -0.001}};
  if (argc != 3) check_status(pdfrw_refuse("usage: gluon SET OUTPUT_DIRECTORY"));

  pdfrw_set* pdf;
  pdfrw_prior* prior;
  int n_members;
  check_status(pdfrw_set_open(argv[1], NULL, &pdf));
  check_status(pdfrw_set_size(pdf, &n_members));
  check_status(pdfrw_set_prior(pdf, 0, NULL, 0, &prior));
  double* predictions = malloc(n_members * N * sizeof(double));
  check_status(pdfrw_set_xf(pdf, 21, N, x, q, n_members, predictions));

  pdfrw_data* data;
  const pdfrw_errors errors = {.uncorrelated = sigma, .correlated = (const double*)beta, .n_sources = 2};
  check_status(pdfrw_data_create(&data));
  check_status(pdfrw_data_add(data, "gluon", N, values, n_members, predictions, &errors, 1));

  // Hessian reweighting, to a new set.
  pdfrw_result* result;
  pdfrw_summary summary;
  double nuisances[2], central[N], plus[N], minus[N];
  check_status(pdfrw_profile(prior, data, PDFRW_HIGHEST, 0, &result));
  check_status(pdfrw_result_summary(result, &summary));
  check_status(pdfrw_result_array(result, "nuisances", 2, nuisances));
  check_status(pdfrw_result_uncertainty(result, N, n_members, predictions, central, plus, minus));
  check_status(pdfrw_result_write(result, pdf, argv[2], 0));
  pdfrw_result_free(result);
  print_values("chi2", 3, (double[]){summary.chi2_before, summary.chi2_after, summary.penalty});
  print_values("nuisances", 2, nuisances);
  print_values("central", N, central);
  print_values("plus", N, plus);
  print_values("minus", N, minus);

  // Bayesian reweighting.
  check_status(
      pdfrw_reweight(prior, data, &(pdfrw_reweight_options){.n_replicas = 20000, .seed = 7}, &result));
  check_status(pdfrw_result_summary(result, &summary));
  check_status(pdfrw_result_uncertainty(result, N, n_members, predictions, central, plus, minus));
  pdfrw_result_free(result);
  print_values("n_eff", 1, &summary.n_eff);
  print_values("std", N, plus);

  // A term for another fit, here at the central member's predictions.
  pdfrw_chi2* term;
  double chi2, gradient[N];
  check_status(pdfrw_chi2_create(prior, data, &term));
  check_status(pdfrw_chi2_gradient(term, N, predictions, &chi2, gradient));
  print_values("term", 1, &chi2);
  print_values("gradient", N, gradient);

  pdfrw_chi2_free(term);
  pdfrw_data_free(data);
  pdfrw_prior_free(prior);
  pdfrw_set_free(pdf);
  free(predictions);
  return 0;
}
