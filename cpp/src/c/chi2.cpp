// ProfiledChi2 and the chi2 table for C.
#include <cmath>

#include "c/boundary.hpp"

using namespace pdfreweight;
using namespace pdfreweight::c;

namespace {

pdfrw_chi2 build_term(const pdfrw_prior* prior, const pdfrw_data* data, PenaltyUnit unit) {
  return {{require_non_null(prior, "prior")->prior, require_non_null(data, "data")->datasets, unit,
           get_execution()}};
}

void copy_chi2_parts(const Chi2Parts& parts, pdfrw_chi2_parts* output) {
  if (output) *output = {parts.total, parts.p_value, parts.correlated, parts.pdf_penalty};
}

}  // namespace

int pdfrw_compute_chi2_table(const pdfrw_prior* prior, const pdfrw_data* data,
                             pdfrw_chi2_parts* with_pdf_uncertainty,
                             pdfrw_chi2_parts* without_pdf_uncertainty, int n_datasets, double* partial,
                             int* n_points) {
  return call_guarded(__func__, [&] {
    const std::vector<Dataset>& datasets = require_non_null(data, "data")->datasets;
    if ((partial || n_points) && n_datasets != Index(datasets.size()))
      throw_input_error("n_datasets is ", n_datasets, ", but data has ", datasets.size(), " data sets");
    const Chi2Table table =
        compute_chi2_table(require_non_null(prior, "prior")->prior, datasets, get_execution());
    copy_chi2_parts(table.with_pdf_uncertainty, with_pdf_uncertainty);
    copy_chi2_parts(table.without_pdf_uncertainty, without_pdf_uncertainty);
    if (partial) {
      copy_to_buffer(table.with_pdf_uncertainty.partial, partial, n_datasets, "partial");
      copy_to_buffer(table.without_pdf_uncertainty.partial, partial + n_datasets, n_datasets, "partial");
    }
    if (n_points) std::copy(table.n_points.begin(), table.n_points.end(), n_points);
  });
}

int pdfrw_chi2_create(const pdfrw_prior* prior, const pdfrw_data* data, pdfrw_chi2** term) {
  return create_handle(__func__, term, [&] { return build_term(prior, data, PenaltyUnit::sigma); });
}

int pdfrw_chi2_create_with_tolerance(const pdfrw_prior* prior, const pdfrw_data* data, pdfrw_chi2** term) {
  return create_handle(__func__, term, [&] { return build_term(prior, data, PenaltyUnit::chi2); });
}

int pdfrw_chi2_copy(const pdfrw_chi2* term, pdfrw_chi2** copy) {
  return create_handle(__func__, copy, [&] { return *require_non_null(term, "term"); });
}

int pdfrw_chi2_set_data(pdfrw_chi2* term, int n_points, const double* values) {
  return call_guarded(__func__, [&] {
    require_non_null(term, "term")->chi2.set_data(map_vector(values, n_points, "values"));
  });
}

int pdfrw_chi2_value(pdfrw_chi2* term, int n_points, const double* predictions, double* chi2) {
  return call_guarded(__func__, [&] {
    *require_non_null(chi2, "chi2") =
        NAN;  // so that a caller that ignores the status cannot use a stale value
    *chi2 = require_non_null(term, "term")->chi2(map_vector(predictions, n_points, "theory"));
  });
}

int pdfrw_chi2_gradient(pdfrw_chi2* term, int n_points, const double* predictions, double* chi2,
                        double* gradient) {
  return call_guarded(__func__, [&] {
    *require_non_null(chi2, "chi2") = NAN;
    const auto prediction_vector = map_vector(predictions, n_points, "theory");
    *chi2 =
        require_non_null(term, "term")
            ->chi2(prediction_vector, Eigen::Map<Vector>(require_non_null(gradient, "gradient"), n_points));
  });
}

int pdfrw_chi2_w(const pdfrw_chi2* term, int n_directions, double* w) {
  return call_guarded(
      __func__, [&] { copy_to_buffer(require_non_null(term, "term")->chi2.w(), w, n_directions, "w"); });
}

int pdfrw_chi2_hessian(const pdfrw_chi2* term, int n_points, int n_parameters, const double* slopes,
                       double* hessian) {
  return call_guarded(__func__, [&] {
    const Matrix values =
        require_non_null(term, "term")->chi2.hessian(map_matrix(slopes, n_parameters, n_points, "slopes"));
    copy_to_buffer(values, hessian, values.size(), "hessian");
  });
}
