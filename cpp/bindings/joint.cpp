#include "common.hpp"

namespace pdfreweight::bindings {

void bind_joint(py::module_& module) {
  py::enum_<Role>(module, "Role")
      .value("fitted", Role::fitted)
      .value("uncertainty", Role::uncertainty)
      .value("fixed", Role::fixed);
  py::class_<JointPrior>(module, "JointPrior")
      .def(py::init<std::vector<std::pair<Prior, Role>>>(), "parts"_a)
      .def_property_readonly("prior", &JointPrior::prior)
      .def("combine", &JointPrior::combine, "observables"_a)
      .def("part", &JointPrior::part, "result"_a, "index"_a);
}

}  // namespace pdfreweight::bindings
