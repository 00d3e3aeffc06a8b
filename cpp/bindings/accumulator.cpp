#include "common.hpp"

namespace pdfreweight::bindings {

void bind_accumulator(py::module_& module) {
  py::class_<Estimate>(module, "Estimate")
      .def_readonly("value", &Estimate::value)
      .def_readonly("mc_error", &Estimate::mc_error);

  py::class_<Accumulator>(module, "Accumulator")
      .def(py::init([](std::string_view formula, double n_data, double divisor, Index n_values,
                       bool covariance, Index sample_size, Index first_replica) {
             return Accumulator({weight_formula_named(formula), n_data, divisor}, n_values,
                                {covariance, sample_size, first_replica});
           }),
           "formula"_a, "n_data"_a, "divisor"_a, "n_values"_a, "covariance"_a, "sample_size"_a,
           "first_replica"_a)
      .def("add",
           py::overload_cast<const VectorView&, const MatrixView&, const Execution&>(&Accumulator::add),
           "chi2"_a, "values"_a, "execution"_a, without_gil())
      .def("merge", &Accumulator::merge, "other"_a)
      .def("state", &Accumulator::state)
      .def_static("restore", &Accumulator::restore, "state"_a)
      .def_property_readonly("formula", [](const Accumulator& self) { return name_of(self.rule().formula); })
      .def_property_readonly("n_data", [](const Accumulator& self) { return self.rule().n_data; })
      .def_property_readonly("divisor", [](const Accumulator& self) { return self.rule().divisor; })
      .def_property_readonly("n_values", &Accumulator::n_values)
      .def_property_readonly("n_replicas", &Accumulator::n_replicas)
      .def("n_eff", &Accumulator::n_eff)
      .def("mean", &Accumulator::mean)
      .def("standard_deviation", &Accumulator::standard_deviation)
      .def("covariance", &Accumulator::covariance)
      .def("penalty", &Accumulator::penalty, "curvatures"_a)
      .def("quantiles", &Accumulator::quantiles, "probabilities"_a)
      .def("alpha_density", &Accumulator::alpha_density, "alphas"_a);

  py::class_<DataChi2>(module, "DataChi2")
      .def(py::init<std::vector<Dataset>, const Execution&>(), "datasets"_a, "execution"_a, without_gil())
      .def("__call__", &DataChi2::operator(), "predictions"_a, "execution"_a, without_gil());
  module.def(
      "replica_weights",
      [](std::string_view formula, double n_data, double divisor, const VectorView& chi2) {
        return WeightRule{weight_formula_named(formula), n_data, divisor}.weights(chi2);
      },
      "formula"_a, "n_data"_a, "divisor"_a, "chi2"_a);
  module.def("matching_tolerance", &matching_tolerance, "chi2"_a, "n_data"_a);
}

}  // namespace pdfreweight::bindings
