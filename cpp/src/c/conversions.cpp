// Conversions between error types for C.
#include "c/boundary.hpp"

using namespace pdfreweight;
using namespace pdfreweight::c;

namespace {

ErrorSet convert_source(const pdfrw_source* source) {
  const auto [set, prior] = *require_non_null(source, "source");
  if (!set == !prior) throw_input_error("exactly one of the fields set and prior of source must be non-null");
  return set ? ErrorSet(set->pdf) : ErrorSet(prior->prior);
}

CompressionOptions build_compression_options(int n_directions, double max_variance_lost) {
  CompressionOptions options{zero_to_nullopt<Index>(n_directions)};
  if (max_variance_lost != 0) options.max_variance_lost = max_variance_lost;
  return options;
}

pdfrw_result wrap_compression(Compression compression) {
  pdfrw_result result = wrap_mixing(std::move(compression.mixing));
  result.arrays = {{"eigenvalues", compression.eigenvalues}, {"variance_lost", compression.variance_lost}};
  return result;
}

}  // namespace

int pdfrw_convert_to_replicas(const pdfrw_source* source, int n_replicas, int64_t seed, int asymmetric,
                              int centred, pdfrw_result** result) {
  return create_handle(__func__, result, [&] {
    return wrap_mixing(to_replicas(convert_source(source), n_replicas, {std::uint64_t(seed), asymmetric != 0},
                                   centred != 0));
  });
}

int pdfrw_convert_to_symmetric(const pdfrw_source* source, pdfrw_result** result) {
  return create_handle(__func__, result, [&] { return wrap_mixing(to_symmetric(convert_source(source))); });
}

int pdfrw_rescale(const pdfrw_source* source, double confidence_level, pdfrw_result** result) {
  return create_handle(__func__, result,
                       [&] { return wrap_mixing(rescale(convert_source(source), confidence_level)); });
}

int pdfrw_unweight(const pdfrw_source* source, int n_weights, const double* weights, int n_replicas,
                   pdfrw_result** result) {
  return create_handle(__func__, result, [&] {
    return wrap_mixing(unweight(convert_source(source), map_vector(weights, n_weights, "weights"),
                                zero_to_nullopt<Index>(n_replicas)));
  });
}

int pdfrw_compress(const pdfrw_source* source, int n_points, int n_members, const double* observables,
                   int n_directions, double max_variance_lost, pdfrw_result** result) {
  return create_handle(__func__, result, [&] {
    return wrap_compression(
        compress(convert_source(source), map_matrix(observables, n_members, n_points, "observables"),
                 build_compression_options(n_directions, max_variance_lost), get_execution()));
  });
}

int pdfrw_convert_to_hessian(const pdfrw_set* set, int n_directions, double max_variance_lost,
                             pdfrw_result** result) {
  return create_handle(__func__, result, [&] {
    return wrap_compression(to_hessian(require_non_null(set, "set")->pdf,
                                       build_compression_options(n_directions, max_variance_lost),
                                       get_execution()));
  });
}

int pdfrw_convert_from_fit(const pdfrw_source* source, int n_directions, const double* w,
                           const double* covariance, int linear, pdfrw_result** result) {
  return create_handle(__func__, result, [&] {
    const Matrix steps = directions_of(map_matrix(covariance, n_directions, n_directions, "covariance"));
    return wrap_mixing(from_fit(convert_source(source), map_vector(w, n_directions, "w"), steps, !linear));
  });
}
