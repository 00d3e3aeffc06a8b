#include <pybind11/functional.h>

#include "common.hpp"
#include "pdfreweight/general_fit.hpp"

namespace pdfreweight::bindings {

void bind_fit(py::module_& module) {
  py::enum_<PenaltyUnit>(module, "PenaltyUnit")
      .value("sigma", PenaltyUnit::sigma)
      .value("chi2", PenaltyUnit::chi2);
  py::class_<ProfiledChi2>(module, "ProfiledChi2")
      .def(py::init<const Prior&, const std::vector<Dataset>&, PenaltyUnit, const Execution&>(), "prior"_a,
           "datasets"_a, "unit"_a, "execution"_a, without_gil())
      .def("set_data", &ProfiledChi2::set_data, "values"_a)
      .def("value", py::overload_cast<const VectorView&>(&ProfiledChi2::operator()), "predictions"_a)
      .def(
          "value_and_gradient",
          [](ProfiledChi2& self, const VectorView& predictions) {
            Vector gradient(self.n_points());
            const double value = self(predictions, gradient);
            return std::pair(value, std::move(gradient));
          },
          "predictions"_a)
      .def("w", &ProfiledChi2::w)
      .def("hessian", &ProfiledChi2::hessian, "slopes"_a, without_gil());

  py::class_<Parameter>(module, "Parameter")
      .def(py::init<std::string, double, double, Vector, Matrix, bool, std::vector<Index>, double,
                    std::optional<double>>(),
           "name"_a, "value"_a, "step"_a, "nodes"_a, "templates"_a, "relative"_a, "members"_a, "prior_mean"_a,
           "prior_sigma"_a);
  py::class_<FittedParameters>(module, "FittedParameters")
      .def_readonly("names", &FittedParameters::names)
      .def_readonly("values", &FittedParameters::values)
      .def_readonly("errors", &FittedParameters::errors)
      .def_readonly("other_errors", &FittedParameters::other_errors)
      .def_readonly("pdf_errors", &FittedParameters::pdf_errors)
      .def_readonly("covariance", &FittedParameters::covariance);
  py::class_<CrossTerms>(module, "CrossTerms")
      .def_readonly("chi2_of_expansion", &CrossTerms::chi2_of_expansion)
      .def_readonly("true_chi2_there", &CrossTerms::true_chi2_there)
      .def_readonly("true_minimum", &CrossTerms::true_minimum)
      .def_readonly("shift", &CrossTerms::shift);

  py::class_<ParameterVariances>(module, "ParameterVariances")
      .def_readonly("uncorrelated", &ParameterVariances::uncorrelated)
      .def_readonly("correlated", &ParameterVariances::correlated)
      .def_readonly("matrix", &ParameterVariances::matrix)
      .def_readonly("scale", &ParameterVariances::scale)
      .def_readonly("pdf", &ParameterVariances::pdf)
      .def_readonly("prior", &ParameterVariances::prior);
  py::class_<GeneralFit>(module, "GeneralFit")
      .def(py::init([](const Prior& prior, const std::vector<Dataset>& datasets,
                       std::string_view approximation, std::optional<double> new_delta_chi2,
                       int max_iterations, const std::vector<Parameter>& parameters,
                       const CentralModel& central_model, const ExactModel& exact_model,
                       std::vector<Index> replaced_cubics, const Execution& execution) {
             const py::gil_scoped_release release;
             const ProfileOptions options{approximation_named(approximation),
                                          new_delta_chi2,
                                          max_iterations,
                                          parameters,
                                          central_model,
                                          exact_model};
             return std::make_unique<GeneralFit>(prior, datasets, options, std::move(replaced_cubics),
                                                 execution);
           }),
           "prior"_a, "datasets"_a, "approximation"_a, "new_delta_chi2"_a, "max_iterations"_a, "parameters"_a,
           "central_model"_a, "exact_model"_a, "replaced_cubics"_a, "execution"_a)
      .def_property_readonly("is_determined", &GeneralFit::is_determined)
      .def("describe_parameters", &GeneralFit::describe_parameters, without_gil())
      .def("split_variances", &GeneralFit::split_variances, "scale_names"_a, without_gil())
      .def("compute_partial_fit", &GeneralFit::compute_partial_fit, without_gil())
      .def("scan_parameter", &GeneralFit::scan_parameter, "parameter_index"_a, "values"_a, without_gil())
      .def("scan_observable", &GeneralFit::scan_observable, "result"_a, "observable"_a, "multiples"_a,
           without_gil())
      .def(
          "compute_point_impacts",
          [](const GeneralFit& fit, const ProfileResult& result) {
            PointImpacts impacts = fit.compute_point_impacts(result);
            return std::tuple(std::move(impacts.leverage), std::move(impacts.shift),
                              std::move(impacts.residual), std::move(impacts.w));
          },
          "result"_a, without_gil());
}

}  // namespace pdfreweight::bindings
