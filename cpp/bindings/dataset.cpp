#include "common.hpp"

namespace pdfreweight::bindings {

void bind_dataset(py::module_& module) {
  py::class_<ErrorBlock>(module, "ErrorBlock")
      .def(py::init([](Index n_points, const py::object& correlated, std::vector<Index> sources,
                       const py::object& covariance) {
             return ErrorBlock{n_points, borrow_matrix(correlated), std::move(sources),
                               borrow_matrix(covariance)};
           }),
           "n_points"_a, "correlated"_a, "sources"_a, "covariance"_a, py::keep_alive<1, 3>(),
           py::keep_alive<1, 5>());

  py::class_<Dataset>(module, "Dataset")
      .def(py::init([](std::string name, const py::object& values, const py::object& predictions,
                       const py::object& correlated, const py::object& covariance,
                       const py::object& uncorrelated, std::vector<std::string> source_names,
                       std::vector<bool> multiplicative, bool project, double weight, std::string origin,
                       const Execution& execution, const py::object& blocks) {
             Errors errors{copy_vector(uncorrelated), borrow_matrix(correlated), borrow_matrix(covariance),
                           std::move(source_names),   std::move(multiplicative), project};
             if (!blocks.is_none()) errors.blocks = blocks.cast<std::vector<ErrorBlock>>();
             const SharedMatrix prediction_matrix = borrow_matrix(predictions);
             Vector value_vector = copy_vector(values);
             const py::gil_scoped_release gil_release;
             return Dataset(std::move(name), std::move(value_vector), prediction_matrix, std::move(errors),
                            weight, execution, std::move(origin));
           }),
           "name"_a, "values"_a, "predictions"_a, "correlated"_a, "covariance"_a, "uncorrelated"_a,
           "source_names"_a, "multiplicative"_a, "project"_a, "weight"_a, "origin"_a, "execution"_a,
           "blocks"_a = py::none(), py::keep_alive<1, 4>(), py::keep_alive<1, 5>(), py::keep_alive<1, 6>(),
           py::keep_alive<1, 14>())
      .def_property_readonly("n_data", &Dataset::n_data)
      .def_property_readonly("values", &Dataset::values)
      .def_property_readonly("uncorrelated",
                             [](const Dataset& self) -> const Vector& { return self.errors().uncorrelated; });

  module.def("check_counted_once", &check_counted_once, "datasets"_a, without_gil());
  module.def("find_asymmetry", &find_asymmetry, "matrix"_a, "execution"_a, without_gil());

  py::class_<DatasetFit>(module, "DatasetFit")
      .def_readonly("name", &DatasetFit::name)
      .def_readonly("n_data", &DatasetFit::n_data)
      .def_readonly("weight", &DatasetFit::weight)
      .def_readonly("chi2_before", &DatasetFit::chi2_before)
      .def_readonly("chi2_after", &DatasetFit::chi2_after)
      .def_readonly("theory_before", &DatasetFit::theory_before)
      .def_readonly("theory_after", &DatasetFit::theory_after)
      .def_readonly("shifted_data", &DatasetFit::shifted_data)
      .def_readonly("remaining_errors", &DatasetFit::remaining_errors)
      .def_readonly("pulls", &DatasetFit::pulls);

  py::class_<Nuisances>(module, "Nuisances")
      .def_readonly("names", &Nuisances::names)
      .def_readonly("values", &Nuisances::values)
      .def_readonly("errors", &Nuisances::errors);
}

}  // namespace pdfreweight::bindings
