#include "common.hpp"

namespace pdfreweight::bindings {

void bind_execution(py::module_& module) {
  py::class_<Execution>(module, "Execution")
      .def(py::init([](int threads, py::object progress) {
             // Each progress report also checks for pending signals, such as SIGINT.
             const std::shared_ptr<py::object> callback(new py::object(progress), [](py::object* object) {
               const py::gil_scoped_acquire gil;
               delete object;
             });
             return Execution{threads, [callback](std::string_view stage, double fraction) {
                                const py::gil_scoped_acquire gil;
                                if (PyErr_CheckSignals() != 0) throw py::error_already_set();
                                (*callback)(decode_lossy_utf8(stage), fraction);
                              }};
           }),
           "threads"_a, "progress"_a);
  module.def("instruction_set", &instruction_set);
}

}  // namespace pdfreweight::bindings
