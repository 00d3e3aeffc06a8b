#include "common.hpp"

namespace pdfreweight::bindings {

void bind_staged_output(py::module_& module) {
  py::class_<StagedOutput>(module, "StagedOutput")
      .def(py::init<>())
      .def(
          "add", [](StagedOutput& self, const std::filesystem::path& target) { return self.add(target); },
          "target"_a)
      .def("remove", &StagedOutput::remove, "target"_a)
      .def("commit", &StagedOutput::commit, "execution"_a, without_gil())
      .def("discard", &StagedOutput::discard, without_gil());
}

}  // namespace pdfreweight::bindings
