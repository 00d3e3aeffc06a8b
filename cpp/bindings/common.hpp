// Includes, array conversions and declarations shared by the binding files.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "pdfreweight/pdfreweight.hpp"

namespace py = pybind11;
using namespace pybind11::literals;

namespace pdfreweight::bindings {

using without_gil = py::call_guard<py::gil_scoped_release>;

// Arrays of doubles are passed as py::object, because pybind11's array conversion costs more than validating
// a small data set.
using Array = py::array_t<double, 0>;

/// Returns a view of `object`, whose rows must be contiguous. The caller keeps the array alive.
inline SharedMatrix borrow_matrix(const py::object& object) {
  if (object.is_none()) return {};
  const auto array = py::reinterpret_borrow<Array>(object);
  if (array.size() == 0) return Matrix(array.shape(0), array.shape(1));
  const Index stride = array.shape(0) > 1 ? array.strides(0) / Index(sizeof(double)) : array.shape(1);
  return {array.data(), array.shape(0), array.shape(1), stride};
}

inline Vector copy_vector(const py::object& object) {
  const auto array = py::reinterpret_borrow<Array>(object);
  Vector vector(array.shape(0));
  const auto* bytes = static_cast<const char*>(static_cast<const py::array&>(array).data());
  for (Index i = 0, stride = array.strides(0); i < vector.size(); ++i)
    std::memcpy(&vector[i], bytes + i * stride, sizeof(double));
  return vector;
}

/// Replaces invalid UTF-8, which files may contain, by U+FFFD.
inline py::str decode_lossy_utf8(std::string_view text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text.data(), py::ssize_t(text.size()), "replace"));
}

void bind_execution(py::module_& module);
void bind_members(py::module_& module);
void bind_dataset(py::module_& module);
void bind_mixing(py::module_& module);
void bind_profile(py::module_& module);
void bind_pdf_set(py::module_& module);
void bind_accumulator(py::module_& module);
void bind_convert(py::module_& module);
void bind_reweight(py::module_& module);
void bind_convolution(py::module_& module);
void bind_fit(py::module_& module);
void bind_diagnostics(py::module_& module);
void bind_joint(py::module_& module);
void bind_staged_output(py::module_& module);
void bind_number_lines(py::module_& module);

}  // namespace pdfreweight::bindings
