// The definitions of the C handles, argument validation, and the conversion of exceptions to status codes.
#pragma once

#include <map>
#include <stdexcept>

#include "pdfreweight/pdfreweight.h"
#include "pdfreweight/pdfreweight.hpp"
#include "support/message.hpp"

struct pdfrw_set {
  pdfreweight::PDFSet pdf;
};
struct pdfrw_prior {
  pdfreweight::Prior prior;
};
struct pdfrw_data {
  std::vector<pdfreweight::Dataset> datasets;
};
struct pdfrw_parameters {
  std::vector<pdfreweight::Parameter> parameters;
};
struct pdfrw_chi2 {
  pdfreweight::ProfiledChi2 chi2;
};
struct pdfrw_result {
  pdfrw_summary summary;
  std::string verdict;
  std::map<std::string, pdfreweight::Vector> arrays;
  std::map<std::string, std::optional<double>> figures;
  pdfreweight::Mixing mixing;

  /// Has the exact weighted moments, without the sampling noise of unweighting.
  std::optional<pdfreweight::Mixing> gaussian;

  /// Of a profiled replica set. It gives the array "covariance" on request.
  std::optional<pdfreweight::ReplicaUpdate> replica_update;
};

namespace pdfreweight::c {

/// A callback returned a nonzero value.
struct CallbackError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A result with new members, but without a fit.
pdfrw_result wrap_mixing(Mixing mixing);

/// Returns an Execution with the limit that this thread set by pdfrw_use_threads.
Execution get_execution();

/// Records the message of the current exception and returns its status code. Call only inside a catch block.
int record_exception(const char* function) noexcept;

template <class Function>
int call_guarded(const char* function, Function body) noexcept {
  try {
    body();
    return PDFRW_OK;
  } catch (...) {
    return record_exception(function);
  }
}

template <class T>
T* require_non_null(T* pointer, const char* name) {
  if (!pointer) throw_input_error("the argument ", name, " is null");
  return pointer;
}

/// Stores the result of `factory` in a new `*handle`, which is null on failure.
template <class Handle, class Factory>
int create_handle(const char* function, Handle** handle, Factory factory) noexcept {
  return call_guarded(function, [&] {
    *require_non_null(handle, "for the new handle") = nullptr;
    *handle = new Handle(factory());
  });
}

inline Eigen::Map<const Matrix> map_matrix(const double* data, Index rows, Index cols, const char* name) {
  if (rows < 0 || cols < 0) throw_input_error("the argument ", name, " has a negative size");
  return {rows * cols == 0 ? data : require_non_null(data, name), rows, cols};
}

inline Eigen::Map<const Vector> map_vector(const double* data, Index size, const char* name) {
  return {map_matrix(data, 1, size, name).data(), size};
}

/// Copies `values` to `buffer`. Throws InputError unless `buffer_size == values.size()`.
template <class Array>
void copy_to_buffer(const Array& values, double* buffer, Index buffer_size, const char* name) {
  if (buffer_size != values.size())
    throw_input_error(name, " must hold ", values.size(), " numbers, but its size is ", buffer_size);
  if (buffer_size > 0) std::copy_n(values.data(), buffer_size, require_non_null(buffer, name));
}

/// In the C interface, zero selects the default.
template <class T>
std::optional<T> zero_to_nullopt(T value) {
  return value == 0 ? std::nullopt : std::optional(value);
}

}  // namespace pdfreweight::c
