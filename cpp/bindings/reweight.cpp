#include "common.hpp"

namespace pdfreweight::bindings {

void bind_reweight(py::module_& module) {
  py::class_<WeightedReplicas>(module, "WeightedReplicas")
      .def_readonly("accumulator", &WeightedReplicas::accumulator)
      .def_readonly("replica_chi2", &WeightedReplicas::replica_chi2)
      .def_readonly("chi2_factor", &WeightedReplicas::chi2_factor)
      .def_readonly("sample_chi2", &WeightedReplicas::sample_chi2)
      .def("statistics", &WeightedReplicas::statistics, "observable"_a, "covariance"_a, "execution"_a,
           without_gil());

  module.def(
      "weight_stored_replicas",
      [](const Prior& prior, std::string_view formula, double n_data, double divisor,
         const VectorView& replica_chi2, const Execution& execution) {
        return weight_stored_replicas(prior, {weight_formula_named(formula), n_data, divisor}, replica_chi2,
                                      execution);
      },
      "prior"_a, "formula"_a, "n_data"_a, "divisor"_a, "replica_chi2"_a, "execution"_a, without_gil());
  module.def(
      "weight_drawn_replicas",
      [](const Prior& prior, std::string_view formula, double n_data, double divisor,
         const MatrixView& chi2_factor, Index n_replicas, const DrawOptions& draw,
         const Execution& execution) {
        return weight_drawn_replicas(prior, {weight_formula_named(formula), n_data, divisor}, chi2_factor,
                                     n_replicas, draw, execution);
      },
      "prior"_a, "formula"_a, "n_data"_a, "divisor"_a, "chi2_factor"_a, "n_replicas"_a, "draw"_a,
      "execution"_a, without_gil());

  using R = ReweightResult;
  // py::multiple_inheritance is required because the unbound base DataDescription comes first in memory.
  py::class_<R, WeightedReplicas>(module, "ReweightResult", py::multiple_inheritance())
      .def_readonly("weights", &R::weights)
      .def_readonly("replica_tolerance", &R::replica_tolerance)
      .def_readonly("w", &R::w)
      .def_readonly("w_error", &R::w_error)
      .def_readonly("penalty", &R::penalty)
      .def_readonly("penalty_error", &R::penalty_error)
      .def_readonly("penalty_ratio", &R::penalty_ratio)
      .def_readonly("n_eff", &R::n_eff)
      .def_readonly("n_eff_error", &R::n_eff_error)
      .def_readonly("chi2_before", &R::chi2_before)
      .def_readonly("chi2_after", &R::chi2_after)
      .def_readonly("n_data", &R::n_data)
      .def_readonly("matching_tolerance", &R::matching_tolerance)
      .def_readonly("datasets", &R::datasets)
      .def_readonly("nuisances", &R::nuisances)
      .def_readonly("verdict", &R::verdict)
      .def_readonly("mixing", &R::mixing)
      .def_readonly("gaussian", &R::gaussian);

  module.def(
      "reweight",
      [](const Prior& prior, const std::vector<Dataset>& datasets, const std::string& formula,
         std::optional<double> divisor, std::optional<Index> n_replicas, const DrawOptions& draw,
         std::optional<Index> n_unweighted, const std::optional<Vector>& replica_chi2,
         const Execution& execution) {
        return reweight(prior, datasets,
                        {weight_formula_named(formula), divisor, n_replicas, draw, n_unweighted,
                         replica_chi2.value_or(Vector())},
                        execution);
      },
      "prior"_a, "datasets"_a, "formula"_a, "divisor"_a, "n_replicas"_a, "draw"_a, "n_unweighted"_a,
      "replica_chi2"_a, "execution"_a, without_gil());
}

}  // namespace pdfreweight::bindings
