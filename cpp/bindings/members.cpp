#include "common.hpp"

namespace pdfreweight::bindings {

void bind_members(py::module_& module) {
  py::class_<MemberLayout>(module, "MemberLayout")
      .def(py::init<std::string_view, Index, std::optional<double>>(), "error_type"_a, "n_members"_a,
           "confidence_level"_a)
      .def_static("with_directions", &MemberLayout::with_directions, "error_type"_a, "n_directions"_a,
                  "confidence_level"_a)
      .def("leading", &MemberLayout::leading, "n_members"_a)
      .def_property_readonly("error_type", &MemberLayout::error_type)
      .def_property_readonly("n_members", &MemberLayout::n_members)
      .def_property_readonly("n_core", &MemberLayout::n_core)
      .def_property_readonly("confidence_level", &MemberLayout::confidence_level)
      .def("role", &MemberLayout::role, "member"_a);

  module.def(
      "uncertainty",
      [](const MemberLayout& layout, const MatrixView& values, std::optional<double> confidence_level) {
        Uncertainty uncertainties = uncertainty(layout, values, confidence_level);
        return std::tuple(std::move(uncertainties.central), std::move(uncertainties.plus),
                          std::move(uncertainties.minus), std::move(uncertainties.symmetric));
      },
      "layout"_a, "values"_a, "confidence_level"_a, without_gil());
  module.attr("one_sigma") = one_sigma;
  module.def("interval", &interval, "layout"_a, "values"_a, "confidence_level"_a, without_gil());
  module.def("correlation", &correlation, "layout"_a, "a"_a, "b"_a, "execution"_a, without_gil());

  py::class_<Tolerances>(module, "Tolerances")
      .def(py::init<Vector, Vector, std::string>(), "delta_chi2"_a, "steps"_a, "origin"_a)
      .def_readonly("delta_chi2", &Tolerances::delta_chi2)
      .def_readonly("steps", &Tolerances::steps)
      .def_readonly("origin", &Tolerances::origin);

  py::class_<Provenance>(module, "Provenance")
      .def(py::init<std::string, std::uint64_t, std::vector<std::string>>(), "set_name"_a,
           "set_fingerprint"_a, "data_fingerprints"_a)
      .def_readonly("set_name", &Provenance::set_name)
      .def_readonly("set_fingerprint", &Provenance::set_fingerprint)
      .def_readonly("data_fingerprints", &Provenance::data_fingerprints);

  py::class_<Prior>(module, "Prior")
      .def(py::init<MemberLayout, Tolerances, std::optional<Index>>(), "layout"_a, "tolerances"_a,
           "n_directions"_a)
      .def_property_readonly("layout", &Prior::layout)
      .def_property_readonly("n_directions", &Prior::n_directions)
      .def_property_readonly("n_fitted", &Prior::n_fitted)
      .def_property_readonly("tolerances", &Prior::tolerances)
      .def_property_readonly("uncertain_tolerances", &Prior::uncertain_tolerances)
      .def("with_uncertain_tolerances", &Prior::with_uncertain_tolerances, "tolerances"_a)
      .def_property_readonly("provenance", &Prior::provenance)
      .def("with_provenance", &Prior::with_provenance, "provenance"_a)
      .def_property_readonly("global_tolerance", &Prior::global_tolerance);
  module.def("apply_xfitter_convention", &apply_xfitter_convention, "prior"_a);
}

}  // namespace pdfreweight::bindings
