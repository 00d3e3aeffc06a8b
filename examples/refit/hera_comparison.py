"""One split of the HERA data: the fit to the old part, and each method's result against a refit."""

from typing import NamedTuple

import pdfreweight as pr
from hera_data import SPLITS, HeraData
from hera_fit import DataReduction, HeraFit, HessianSet, LeastSquares, evaluate_nodes, fit_with_minuit
from hera_theory import LinearOperator
from toy_fit import FloatArray, compute_distance, compute_hessian_uncertainty

APPROXIMATIONS = ("linear", "quadratic", "cubic")
TOLERANCES = (1, 10, 100)
MIN_XF = 0.01  # smaller PDFs, such as the sea at large x, are an extrapolation of the parametrisation


class Comparison(NamedTuple):
    original: pr.Uncertainty
    refit: pr.Uncertainty
    bands: dict[str, pr.Uncertainty]
    results: dict[str, pr.ProfileResult | pr.ReweightResult]
    default_approximation: str

    def compute_distance(self, method: str) -> float:
        return compute_distance(self.bands[method], self.refit)

    def compute_uncertainty_ratios(self, method: str) -> FloatArray:
        return self.bands[method].symmetric / self.refit.symmetric


class Split:
    """The two parts have separate nuisance parameters in the refit too, because a PDF set stores none."""

    def __init__(self, name: str, data: HeraData, operator: LinearOperator, min_xf: float = MIN_XF) -> None:
        is_old = ~SPLITS[name](data)
        self.name, self.old_data, self.new_data = name, data.select_rows(is_old), data.select_rows(~is_old)
        self._new_operator = operator.cross_sections[:, ~is_old]
        self.new_reduction = DataReduction(self.new_data, self._new_operator)
        old_reduction = DataReduction(self.old_data, operator.cross_sections[:, is_old])
        self.original = fit_with_minuit(old_reduction.build_least_squares(self.old_data.values))
        self.is_compared = evaluate_nodes(self.original.best_parameters) @ operator.pdfs > min_xf
        self._pdf_operator = operator.pdfs[:, self.is_compared]

    def build_refit_cost(self, new_values: FloatArray) -> LeastSquares:
        return self.original.cost.add_term(self.new_reduction.build_least_squares(new_values))

    def predict_new_data(self, members: HessianSet) -> FloatArray:
        return evaluate_nodes(members.parameters) @ self._new_operator

    def compute_pdfs(self, members: HessianSet) -> FloatArray:
        return evaluate_nodes(members.parameters) @ self._pdf_operator

    def compare_methods(
        self, members: HessianSet, new_values: FloatArray, refit: HeraFit, replica_count: int = 0
    ) -> Comparison:
        refit_pdfs = self.compute_pdfs(refit.build_hessian_set(members.tolerance))
        prior = pr.Prior(len(members.steps) // 2, members.tolerance, steps=members.steps)
        dataset = self.new_data._replace(values=new_values).build_dataset(self.predict_new_data(members))
        results = {approx: pr.profile(prior, dataset, approx) for approx in APPROXIMATIONS}
        if replica_count:
            results["replicas"] = pr.reweight(prior, dataset, replicas=replica_count)
        pdfs = self.compute_pdfs(members)
        bands = {method: result.uncertainty(pdfs) for method, result in results.items()}
        return Comparison(
            compute_hessian_uncertainty(pdfs),
            compute_hessian_uncertainty(refit_pdfs),
            bands,
            results,
            pr.profile(prior, dataset).approx,
        )
