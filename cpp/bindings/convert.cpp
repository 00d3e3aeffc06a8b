#include "common.hpp"

namespace pdfreweight::bindings {

void bind_convert(py::module_& module) {
  py::class_<ErrorSet>(module, "ErrorSet")
      .def(py::init<const PDFSet&>(), "source"_a)
      .def(py::init<const Prior&>(), "source"_a)
      .def_readonly("layout", &ErrorSet::layout);
  py::class_<DrawOptions>(module, "DrawOptions")
      .def(py::init<std::uint64_t, bool>(), "seed"_a, "asymmetric"_a);
  py::class_<CompressionOptions>(module, "CompressionOptions")
      .def(py::init<std::optional<Index>, double>(), "n_directions"_a, "max_variance_lost"_a);
  py::class_<Compression>(module, "Compression")
      .def_readonly("mixing", &Compression::mixing)
      .def_readonly("eigenvalues", &Compression::eigenvalues)
      .def_readonly("variance_lost", &Compression::variance_lost);

  module.def("replicas_of", &replicas_of, "layout"_a, "observable"_a, "first"_a, "count"_a, "options"_a,
             "execution"_a, without_gil());
  module.def("to_replicas", &to_replicas, "set"_a, "count"_a, "options"_a, "centred"_a, without_gil());
  module.def("unweight", &unweight, "set"_a, "weights"_a, "count"_a, without_gil());
  module.def("to_symmetric", &to_symmetric, "set"_a);
  module.def("from_fit", &from_fit, "set"_a, "w"_a, "eigenvector_steps"_a, "quadratic"_a);
  module.def("directions_of", &directions_of, "covariance"_a);
  module.def("rescale", &rescale, "set"_a, "confidence_level"_a);
  module.def("compress", &compress, "set"_a, "observables"_a, "options"_a, "execution"_a, without_gil());
  module.def("to_hessian", &to_hessian, "set"_a, "options"_a, "execution"_a, without_gil());
}

}  // namespace pdfreweight::bindings
