// Sets, priors, data and parameters for C.
#include "c/boundary.hpp"
#include "numerics/dense.hpp"

using namespace pdfreweight;
using namespace pdfreweight::c;

namespace {

Errors convert_errors(const pdfrw_errors& input, Index n_points) {
  Errors errors;
  if (input.uncorrelated) errors.uncorrelated = map_vector(input.uncorrelated, n_points, "uncorrelated");
  if (input.covariance) errors.covariance = map_matrix(input.covariance, n_points, n_points, "covariance");
  if (input.correlated && input.n_sources == 0)
    throw_input_error("correlated errors are given, but n_sources is 0");
  errors.correlated = transpose_matrix(map_matrix(input.correlated, input.n_sources, n_points, "correlated"));
  for (int k = 0; k < input.n_sources; ++k) {
    errors.source_names.push_back(input.source_names && input.source_names[k] ? input.source_names[k] : "");
    errors.multiplicative.push_back(input.multiplicative && input.multiplicative[k]);
  }
  errors.project = input.project;
  return errors;
}

}  // namespace

int pdfrw_set_open(const char* name, const char* error_type, pdfrw_set** set) {
  return create_handle(__func__, set, [&] {
    return pdfrw_set{PDFSet(SetInfo(find_set(require_non_null(name, "name")), error_type ? error_type : ""),
                            get_execution())};
  });
}

int pdfrw_set_size(const pdfrw_set* set, int* n_members) {
  return call_guarded(__func__, [&] {
    *require_non_null(n_members, "n_members") = int(require_non_null(set, "set")->pdf.members().size());
  });
}

int pdfrw_set_xf(const pdfrw_set* set, int flavour, int n_points, const double* x, const double* q,
                 int n_members, double* xf) {
  return call_guarded(__func__, [&] {
    const auto x_values = map_vector(x, n_points, "x"), q_values = map_vector(q, n_points, "q");
    const std::vector<int> flavours(n_points, flavour);
    const Matrix values = require_non_null(set, "set")
                              ->pdf.xf(flavours, x_values, q_values, BeyondLastX::error, get_execution());
    copy_to_buffer(values, xf, Index(n_members) * n_points, "xf");
  });
}

int pdfrw_set_prior(const pdfrw_set* set, int n_tolerances, const double* delta_chi2, int n_directions,
                    pdfrw_prior** prior) {
  return create_handle(__func__, prior, [&] {
    const Tolerances tolerances{map_vector(delta_chi2, n_tolerances, "delta_chi2"), {}};
    return pdfrw_prior{
        require_non_null(set, "set")->pdf.prior({tolerances, zero_to_nullopt<Index>(n_directions)})};
  });
}

int pdfrw_prior_create(const char* error_type, int n_members, double confidence_level, int n_tolerances,
                       const double* delta_chi2, int n_steps, const double* steps, int n_directions,
                       pdfrw_prior** prior) {
  return create_handle(__func__, prior, [&] {
    return pdfrw_prior{
        Prior(MemberLayout(require_non_null(error_type, "error_type"), n_members,
                           zero_to_nullopt(confidence_level)),
              {map_vector(delta_chi2, n_tolerances, "delta_chi2"), map_vector(steps, n_steps, "steps")},
              zero_to_nullopt<Index>(n_directions))};
  });
}

int pdfrw_prior_size(const pdfrw_prior* prior, int* n_directions) {
  return call_guarded(__func__, [&] {
    *require_non_null(n_directions, "n_directions") =
        int(require_non_null(prior, "prior")->prior.n_directions());
  });
}

int pdfrw_prior_apply_xfitter_convention(pdfrw_prior* prior) {
  return call_guarded(
      __func__, [&] { prior->prior = apply_xfitter_convention(require_non_null(prior, "prior")->prior); });
}

int pdfrw_data_create(pdfrw_data** data) {
  return create_handle(__func__, data, [] { return pdfrw_data{}; });
}

int pdfrw_data_add(pdfrw_data* data, const char* name, int n_points, const double* values, int n_members,
                   const double* predictions, const pdfrw_errors* errors, double weight) {
  return call_guarded(__func__, [&] {
    std::vector<Dataset>& datasets = require_non_null(data, "data")->datasets;
    datasets.emplace_back(name ? name : "", map_vector(values, n_points, "values"),
                          map_matrix(predictions, n_members, n_points, "predictions"),
                          convert_errors(*require_non_null(errors, "errors"), n_points), weight,
                          get_execution());
  });
}

int pdfrw_data_get_size(const pdfrw_data* data, int* n_datasets) {
  return call_guarded(__func__, [&] {
    *require_non_null(n_datasets, "n_datasets") = int(require_non_null(data, "data")->datasets.size());
  });
}

int pdfrw_parameters_create(pdfrw_parameters** parameters) {
  return create_handle(__func__, parameters, [] { return pdfrw_parameters{}; });
}

int pdfrw_parameters_add(pdfrw_parameters* parameters, const pdfrw_parameter* parameter) {
  return call_guarded(__func__, [&] {
    const pdfrw_parameter& input = *require_non_null(parameter, "parameter");
    Parameter converted{require_non_null(input.name, "name"), input.value, input.step};
    converted.nodes = map_vector(input.nodes, input.n_nodes, "nodes");
    if (input.templates)
      converted.templates = map_matrix(input.templates, input.n_nodes, input.n_points, "templates");
    if (input.members) converted.members.assign(input.members, input.members + input.n_nodes);
    if ((input.templates || input.members) && input.n_nodes == 0)
      throw_input_error("templates or members are given, but n_nodes is 0");
    converted.relative = input.relative;
    converted.prior_mean = input.prior_mean;
    converted.prior_sigma = zero_to_nullopt(input.prior_sigma);
    require_non_null(parameters, "parameters")->parameters.push_back(std::move(converted));
  });
}
