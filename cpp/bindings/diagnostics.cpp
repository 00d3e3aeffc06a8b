#include "common.hpp"

namespace pdfreweight::bindings {

void bind_diagnostics(py::module_& module) {
  module.def(
      "point_impacts",
      [](const Prior& prior, const std::vector<Dataset>& datasets, const ProfileResult& result,
         const Execution& execution) {
        PointImpacts impacts = point_impacts(prior, datasets, result, execution);
        return std::tuple(std::move(impacts.leverage), std::move(impacts.shift), std::move(impacts.residual),
                          std::move(impacts.w));
      },
      "prior"_a, "datasets"_a, "result"_a, "execution"_a, without_gil());
  py::class_<PartialFit>(module, "PartialFit")
      .def(py::init<Vector, double>(), "w"_a, "constrained_directions"_a)
      .def_readonly("w", &PartialFit::w)
      .def_readonly("constrained_directions", &PartialFit::constrained_directions);
  module.def(
      "partial_fits",
      [](const Prior& prior, const std::vector<Dataset>& datasets, std::string_view approximation,
         std::optional<double> new_delta_chi2, int max_iterations, bool remove, const Execution& execution) {
        const ProfileOptions options{
            approximation_named(approximation), new_delta_chi2, max_iterations, {}, {}, {}, remove};
        PartialFits fits = partial_fits(prior, datasets, options, execution);
        return std::pair(std::move(fits.alone), std::move(fits.without));
      },
      "prior"_a, "datasets"_a, "approximation"_a, "new_delta_chi2"_a, "max_iterations"_a, "remove"_a,
      "execution"_a, without_gil());
  py::class_<LagrangeScan>(module, "LagrangeScan")
      .def_readonly("values", &LagrangeScan::values)
      .def_readonly("penalty", &LagrangeScan::penalty)
      .def_readonly("datasets", &LagrangeScan::datasets);
  module.def("lagrange_scan", &lagrange_scan, "prior"_a, "datasets"_a, "result"_a, "observable"_a,
             "multiples"_a, "execution"_a, without_gil());
  module.def("distances", &distances, "result"_a, "w_rows"_a, without_gil());
  module.def("constrained_directions", &constrained_directions, "result"_a);

  py::class_<Chi2Parts>(module, "Chi2Parts")
      .def_readonly("partial", &Chi2Parts::partial)
      .def_readonly("correlated", &Chi2Parts::correlated)
      .def_readonly("pdf_penalty", &Chi2Parts::pdf_penalty)
      .def_readonly("total", &Chi2Parts::total)
      .def_readonly("p_value", &Chi2Parts::p_value);
  py::class_<Chi2Table>(module, "Chi2Table")
      .def_readonly("n_points", &Chi2Table::n_points)
      .def_readonly("with_pdf_uncertainty", &Chi2Table::with_pdf_uncertainty)
      .def_readonly("without_pdf_uncertainty", &Chi2Table::without_pdf_uncertainty);
  module.def("compute_chi2_table", &compute_chi2_table, "prior"_a, "datasets"_a, "execution"_a,
             without_gil());

  py::class_<Tension>(module, "Tension")
      .def_readonly("chi2", &Tension::chi2)
      .def_readonly("n_points", &Tension::n_points)
      .def_readonly("p_value", &Tension::p_value);
  py::class_<Tensions>(module, "Tensions")
      .def_readonly("total", &Tensions::total)
      .def_readonly("with_prior", &Tensions::with_prior)
      .def_readonly("with_others", &Tensions::with_others);
  module.def("tensions", &tensions, "prior"_a, "datasets"_a, "execution"_a, without_gil());
}

}  // namespace pdfreweight::bindings
