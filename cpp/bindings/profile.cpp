#include <pybind11/functional.h>

#include "common.hpp"
#include "pdfreweight/deferred_verdict.hpp"

namespace pdfreweight::bindings {

void bind_profile(py::module_& module) {
  using R = ProfileResult;
  py::class_<R>(module, "ProfileResult")
      .def_property_readonly("approximation", [](const R& result) { return name_of(result.approximation); })
      .def_readonly("iterations", &R::iterations)
      .def_readonly("w", &R::w)
      .def_readonly("chi2_before", &R::chi2_before)
      .def_readonly("chi2_after", &R::chi2_after)
      .def_readonly("n_data", &R::n_data)
      .def_readonly("penalty", &R::penalty)
      .def_readonly("penalty_ratio", &R::penalty_ratio)
      .def_readonly("largest_shift", &R::largest_shift)
      .def_property_readonly("hessian", &compute_hessian)
      .def_property_readonly("covariance", &compute_covariance)
      .def_readonly("rotation", &R::rotation)
      .def_readonly("largest_rotation", &R::largest_rotation)
      .def_readonly("replaced_cubics", &R::replaced_cubics)
      .def_readonly("datasets", &R::datasets)
      .def_readonly("nuisances", &R::nuisances)
      .def_readonly("parameters", &R::parameters)
      .def_readonly("cross_terms", &R::cross_terms)
      .def_readonly("mixing", &R::mixing)
      .def("hessian_eigenvalues", &hessian_eigenvalues);
  py::class_<DeferredProfileResult, R>(module, "DeferredProfileResult")
      .def_property_readonly("verdict", &DeferredProfileResult::get_verdict);

  module.def(
      "profile",
      [](const Prior& prior, const std::vector<Dataset>& datasets, std::optional<std::string> approximation,
         std::optional<double> new_delta_chi2, int max_iterations, const std::vector<Parameter>& parameters,
         const CentralModel& central_model, const ExactModel& exact_model, bool remove,
         const Execution& execution, const decltype(ProfileOptions::replica_model)& replica_model) {
        ProfileOptions options{{},          new_delta_chi2, max_iterations, parameters, central_model,
                               exact_model, remove,         replica_model};
        if (approximation) options.approximation = approximation_named(*approximation);
        return profile_with_deferred_verdict(prior, datasets, options, execution);
      },
      "prior"_a, "datasets"_a, "approximation"_a, "new_delta_chi2"_a, "max_iterations"_a, "parameters"_a,
      "central_model"_a, "exact_model"_a, "remove"_a, "execution"_a, "replica_model"_a = nullptr,
      without_gil());
}

}  // namespace pdfreweight::bindings
