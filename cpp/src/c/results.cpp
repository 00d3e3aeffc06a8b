// The accessors of a result for C.
#include <algorithm>
#include <cmath>

#include "c/boundary.hpp"

using namespace pdfreweight;
using namespace pdfreweight::c;

namespace {

/// `names` lists the valid names that are not keys of `entries`, for the error message.
template <class Value>
const Value& find_result_entry(const std::map<std::string, Value>& entries, const char* name,
                               const char* kind, std::vector<std::string> names = {}) {
  if (const auto found = entries.find(require_non_null(name, "name")); found != entries.end())
    return found->second;
  for (const auto& entry : entries) names.push_back(entry.first);
  std::sort(names.begin(), names.end());
  throw_input_error("this result has no ", kind, " '", name, "'; it has ",
                    names.empty() ? "none" : format_list(names, names.size()));
}

const Vector& get_result_array(const pdfrw_result& result, const char* name) {
  return find_result_entry(result.arrays, name, "array", {"mixing"});
}

/// The dense mixing matrix can be large, so it is computed on request instead of stored.
bool is_mixing_name(const char* name) { return require_non_null(name, "name") == std::string_view("mixing"); }

bool is_replica_covariance(const pdfrw_result& result, const char* name) {
  return result.replica_update && name == std::string_view("covariance");
}

}  // namespace

pdfrw_result pdfreweight::c::wrap_mixing(Mixing mixing) {
  pdfrw_result result{};
  result.summary.n_old_members = int(mixing.old_layout.n_members());
  result.summary.n_new_members = int(mixing.layout.n_members());
  result.mixing = std::move(mixing);
  return result;
}

int pdfrw_result_summary(const pdfrw_result* result, pdfrw_summary* summary) {
  return call_guarded(
      __func__, [&] { *require_non_null(summary, "summary") = require_non_null(result, "result")->summary; });
}

int pdfrw_result_verdict(const pdfrw_result* result, const char** text) {
  return call_guarded(__func__, [&] {
    *require_non_null(text, "text") = require_non_null(result, "result")->verdict.c_str();
  });
}

int pdfrw_result_get_figure(const pdfrw_result* result, const char* name, double* value) {
  return call_guarded(__func__, [&] {
    *require_non_null(value, "value") =
        find_result_entry(require_non_null(result, "result")->figures, name, "figure").value_or(NAN);
  });
}

int pdfrw_result_array_size(const pdfrw_result* result, const char* name, int* size) {
  return call_guarded(__func__, [&] {
    const pdfrw_summary& summary = require_non_null(result, "result")->summary;
    if (is_mixing_name(name)) {
      *require_non_null(size, "size") = summary.n_new_members * summary.n_old_members;
    } else if (is_replica_covariance(*result, name)) {
      const Index replica_count = result->replica_update->slopes.cols();
      *require_non_null(size, "size") = int(replica_count * replica_count);
    } else {
      *require_non_null(size, "size") = int(get_result_array(*result, name).size());
    }
  });
}

int pdfrw_result_array(const pdfrw_result* result, const char* name, int size, double* values) {
  return call_guarded(__func__, [&] {
    require_non_null(result, "result");
    if (is_mixing_name(name)) {
      copy_to_buffer(result->mixing.coefficients.to_dense(), values, size, name);
    } else if (is_replica_covariance(*result, name)) {
      ProfileResult fit;
      fit.replica_update = result->replica_update;
      copy_to_buffer(compute_covariance(fit), values, size, name);
    } else {
      copy_to_buffer(get_result_array(*result, name), values, size, name);
    }
  });
}

int pdfrw_result_apply(const pdfrw_result* result, int n_points, int n_old_members, const double* old_values,
                       int n_new_members, double* new_values) {
  return call_guarded(__func__, [&] {
    const auto values = map_matrix(old_values, n_old_members, n_points, "old_values");
    copy_to_buffer(require_non_null(result, "result")->mixing.apply(values, get_execution()), new_values,
                   Index(n_new_members) * n_points, "new_values");
  });
}

int pdfrw_result_uncertainty(const pdfrw_result* result, int n_points, int n_old_members,
                             const double* old_values, double* central, double* plus, double* minus) {
  return call_guarded(__func__, [&] {
    const Mixing& mixing = require_non_null(result, "result")->gaussian ? *result->gaussian : result->mixing;
    const Matrix values =
        mixing.apply(map_matrix(old_values, n_old_members, n_points, "old_values"), get_execution());
    const Uncertainty band = uncertainty(mixing.layout.leading(values.rows()), values);
    copy_to_buffer(band.central, central, n_points, "central");
    copy_to_buffer(band.plus, plus, n_points, "plus");
    copy_to_buffer(band.minus, minus, n_points, "minus");
  });
}

int pdfrw_result_write(const pdfrw_result* result, const pdfrw_set* source, const char* output_directory,
                       int flags) {
  return call_guarded(__func__, [&] {
    if (flags & ~(PDFRW_OVERWRITE | PDFRW_DROP_VARIATIONS | PDFRW_FORCE))
      throw_input_error("the flags ", flags, " are not known");
    const WriteOptions options{bool(flags & PDFRW_OVERWRITE), bool(flags & PDFRW_DROP_VARIATIONS),
                               bool(flags & PDFRW_FORCE)};
    write_set(require_non_null(source, "source")->pdf, require_non_null(result, "result")->mixing,
              require_non_null(output_directory, "output_directory"), options, get_execution());
  });
}
