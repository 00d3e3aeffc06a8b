#include "common.hpp"

namespace pdfreweight::bindings {

void bind_mixing(py::module_& module) {
  using Factors = MixingMatrix::Factors;
  py::class_<Factors>(module, "MixingFactors")
      .def(py::init<std::vector<Index>, Vector, Matrix, Matrix>(), "indices"_a, "scales"_a, "left"_a,
           "right"_a)
      .def_readonly("indices", &Factors::indices)
      .def_readonly("scales", &Factors::scales)
      .def_readonly("left", &Factors::left)
      .def_readonly("right", &Factors::right);
  py::class_<MixingMatrix>(module, "MixingMatrix")
      .def(py::init<Factors>(), "source"_a)
      .def(py::init<Matrix>(), "source"_a)
      .def_property_readonly(
          "shape", [](const MixingMatrix& matrix) { return std::pair(matrix.rows(), matrix.cols()); })
      .def_property_readonly("factors", &MixingMatrix::get_factors)
      .def_property_readonly("first_row", [](const MixingMatrix& matrix) { return matrix.row(0); })
      .def("multiply", &MixingMatrix::multiply, "values"_a, "row_count"_a, "execution"_a, without_gil())
      .def("to_dense", &MixingMatrix::to_dense, without_gil());
  py::implicitly_convertible<Matrix, MixingMatrix>();

  py::class_<Mixing>(module, "Mixing")
      .def(py::init(&checked_mixing), "coefficients"_a, "old_layout"_a, "layout"_a, "n_carried"_a,
           "tolerances"_a, "description"_a, "n_baseline"_a, "objection"_a)
      .def_readonly("matrix", &Mixing::coefficients)
      .def_property_readonly("coefficients",
                             [](const Mixing& mixing) { return mixing.coefficients.to_dense(); })
      .def_readonly("layout", &Mixing::layout)
      .def_readonly("n_carried", &Mixing::n_carried)
      .def_readonly("tolerances", &Mixing::tolerances)
      .def_readonly("description", &Mixing::description)
      .def_readonly("objection", &Mixing::objection)
      .def_readonly("old_layout", &Mixing::old_layout)
      .def_readonly("n_baseline", &Mixing::n_baseline)
      .def_readwrite("provenance", &Mixing::provenance)
      .def("apply", &Mixing::apply, "values"_a, "execution"_a, without_gil());
  module.def("identity_mixing", &identity_mixing, "layout"_a);

  py::class_<Verdict>(module, "Verdict")
      .def_property_readonly("trust", [](const Verdict& verdict) { return int(verdict.trust); })
      .def_readonly("reasons", &Verdict::reasons)
      .def_readonly("notes", &Verdict::notes)
      .def_readonly("chi2_table", &Verdict::chi2_table)
      .def_readonly("chi2_p_value", &Verdict::chi2_p_value)
      .def_readonly("penalty_p_value", &Verdict::penalty_p_value)
      .def_readonly("approximation_gap", &Verdict::approximation_gap)
      .def_readonly("coverage_pull", &Verdict::coverage_pull)
      .def_readonly("curvature_error", &Verdict::curvature_error);
}

}  // namespace pdfreweight::bindings
