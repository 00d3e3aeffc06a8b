"""The result of Hessian reweighting."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight._text import format_count
from pdfreweight.model.parameter import FittedParameter, Parameter
from pdfreweight.options.choices import Approximation
from pdfreweight.results.dataset_fit import format_chi2_rows
from pdfreweight.results.observable_update import (
    ObservableUpdate,
    decode_observable_update,
    encode_observable_update,
)
from pdfreweight.results.record import Record, decode_array, decode_values
from pdfreweight.results.result import Result, stored_property

_CROSS_TERM_KEYS = "chi2_of_expansion", "true_chi2_there", "true_minimum", "shift"
_MATRIX_KEYS = "hessian", "covariance", "rotation"


class ProfileOptions(NamedTuple):
    """The keyword arguments of `profile`."""

    approx: Approximation | None = None
    new_delta_chi2: float | None = None
    parameters: Sequence[Parameter] = ()
    model: Callable[..., Any] | None = None
    exact: bool | Callable[..., Any] = False
    remove: bool = False
    max_iterations: int = 500


class ProfileResult(Result):
    """The new minimum, the new error members, and how the data are described. Print it for a verdict."""

    method = "profile"

    observables: Sequence[ObservableUpdate] = ()  # those that the run listed
    log_term: float | None = None  # of an xFitter steering file's chi2, at the central prediction

    _core_result: _core.ProfileResult
    _options: ProfileOptions | None  # None if they include parameters or functions that were not stored

    @stored_property
    def settings(self) -> Record:
        """The options of the method, and the prior."""
        options = self._options or ProfileOptions()
        return {
            "approx": self.approx,
            "new_delta_chi2": options.new_delta_chi2,
            "exact": bool(options.exact),
            "remove": bool(options.remove),
        } | self.prior._build_record()

    @stored_property
    def approx(self) -> str:
        return self._core_result.approximation

    @stored_property
    def largest_shift(self) -> float:
        """The largest |w|, in units of the distance to its error member."""
        return self._core_result.largest_shift

    @stored_property
    def hessian(self) -> Floats:
        """Half the second derivative of the total chi2 with respect to w."""
        return self._core_result.hessian

    @stored_property
    def hessian_eigenvalues(self) -> Floats:
        return self._core_result.hessian_eigenvalues()

    @stored_property
    def covariance(self) -> Floats:
        """Of w, at the tolerance of the new members. With no data it is the identity."""
        return self._core_result.covariance

    @stored_property
    def rotation(self) -> Floats:
        """Row k is the new eigenvector k, which is the one closest to the old eigenvector k."""
        return np.eye(len(self.w)) if self.prior.has_replicas else self._core_result.rotation

    @stored_property
    def largest_rotation(self) -> float:
        """The largest angle between a new eigenvector and its old one, in degrees."""
        return self._core_result.largest_rotation

    @stored_property
    def replaced_cubics(self) -> list[int]:
        """The eigenvectors (from 0) whose cubic has a maximum too close, so two half-parabolas replace it."""
        return self._core_result.replaced_cubics

    @stored_property
    def parameters(self) -> dict[str, FittedParameter]:
        fitted = self._core_result.parameters
        rows = zip(fitted.values, fitted.errors, fitted.pdf_errors, fitted.other_errors, strict=True)
        return {name: FittedParameter(*map(float, row)) for name, row in zip(fitted.names, rows, strict=True)}

    @stored_property
    def parameter_covariance(self) -> Floats:
        return self._core_result.parameters.covariance

    @stored_property
    def cross_terms(self) -> dict[str, float] | None:
        """With exact predictions: the total chi2 of the expansion at its minimum, the true chi2 there, the
        true minimum, and the shift between the two minima in units of the new uncertainties."""
        terms = self._core_result.cross_terms
        return None if terms is None else {key: getattr(terms, key) for key in _CROSS_TERM_KEYS}

    @property
    def total_chi2(self) -> float:
        """The chi2 of the new data at the minimum, plus the penalty and any logarithmic term."""
        return self.chi2_after + self.penalty + (self.log_term or 0.0)

    def _find_special_option(self) -> str | None:
        """The first of `parameters`, `exact` and `remove` that was used."""
        usage = {
            "parameters": self.parameters,
            "exact": self.cross_terms,
            "remove": self.settings.get("remove"),
        }
        return next((name for name, value in usage.items() if value), None)

    def _format_summary_table(self) -> tuple[str, list[tuple[str, str]]]:
        title = f"Hessian reweighting, {self.approx}, {format_count(self.prior.n_eigenvectors, 'direction')}"
        title += ", removing the data" * self.settings["remove"]
        rows = [
            self.prior._format_tolerance_row(),
            *format_chi2_rows(self.datasets),
            ("penalty", f"{self.penalty:.4g} = {self.penalty_ratio:.3g} x tolerance"),
        ]
        if not self.prior.has_replicas:
            position = "beyond" if self.largest_shift > 1 else "within"
            rows.append(("minimum", f"{position} the error members (largest shift {self.largest_shift:.2f})"))
        for name, (value, error, pdf, other) in self.parameters.items():
            rows.append((name, f"{value:.6g} +- {error:.2g}  ({pdf:.2g} from the PDFs, {other:.2g} other)"))
        if terms := self.cross_terms:
            change = terms["true_minimum"] - terms["chi2_of_expansion"]
            text = f"change chi2 by {change:+.3g}, and the centre by {terms['shift']:.2g} of its errors"
            rows.append(("cross terms", text))
        return title, rows

    def _format_figure_rows(self) -> list[tuple[str, str]]:
        """States why the verdict's p-value of chi2, which is the first row, differs from the table's."""
        rows = super()._format_figure_rows()
        if self.verdict.chi2_p_value in (None, self.p_value):
            return rows
        qualifiers = {"parameters": "at the fitted parameters", "remove": "against the fit without the data"}
        qualifier = qualifiers.get(self._find_special_option() or "", "for non-linear predictions")
        return [(rows[0][0], f"{rows[0][1]}, {qualifier}"), *rows[1:]]

    def _encode_attributes(self) -> Record:
        keys = ["largest_shift", "largest_rotation", "replaced_cubics", "cross_terms"]
        if not self.prior.has_replicas:  # for N replicas each matrix has N^2 entries; see `_derive_attribute`
            keys += ["hessian_eigenvalues", *_MATRIX_KEYS]
        if self.log_term is not None:
            keys.append("log_term")
        observables = [*map(encode_observable_update, self.observables)]
        return super()._encode_attributes() | {
            "total_chi2": self.total_chi2,
            **({"observables": observables} if observables else {}),
            **{key: getattr(self, key) for key in keys},
            "parameters": {name: fitted._asdict() for name, fitted in self.parameters.items()},
            "parameter_covariance": self.parameter_covariance,
        }

    @classmethod
    def _decode_attributes(cls, record: Record) -> Record:
        attributes = super()._decode_attributes(record) | decode_values(
            {"cross_terms": None} | record,
            log_term=float,
            largest_shift=float,
            largest_rotation=float,
            replaced_cubics=list[int],
            cross_terms=dict[str, float] | None,
        )
        attributes["observables"] = [*map(decode_observable_update, record.get("observables", ()))]
        size = attributes["prior"].n_eigenvectors
        shapes = {"hessian_eigenvalues": (size,)} | dict.fromkeys(_MATRIX_KEYS, (size, size))
        attributes |= {key: decode_array(record, key, *shapes[key]) for key in shapes.keys() & record.keys()}
        entries = decode_values({"parameters": {}} | record, parameters=dict[str, dict[str, float]])[
            "parameters"
        ]
        attributes["parameters"] = {name: FittedParameter(**entry) for name, entry in entries.items()}
        if not entries:
            attributes["parameter_covariance"] = np.empty((0, 0))
        elif "parameter_covariance" in record:
            attributes["parameter_covariance"] = decode_array(
                record, "parameter_covariance", *[len(entries)] * 2
            )
        options = decode_values(
            record["settings"], approx=Approximation, new_delta_chi2=float | None, exact=bool, remove=bool
        )
        return attributes | {
            "approx": options["approx"],
            "_options": None if entries else ProfileOptions(**options),
        }

    def _derive_attribute(self, name: str) -> Any:
        if not self.prior.has_replicas:
            return super()._derive_attribute(name)
        # New replica k is at sqrt(N - 1) root[k] + w, where root is the symmetric root of the covariance.
        count = self.prior.n_eigenvectors
        match name:
            case "covariance" | "hessian":
                root = self.mixing_matrix[1 : count + 1, 1 : count + 1] - self.w / np.sqrt(count - 1)
                if name == "covariance":
                    return root.T @ root
                inverse_root = np.linalg.inv(root)
                return self.prior.delta_chi2 * inverse_root @ inverse_root.T
            case "hessian_eigenvalues":
                return np.linalg.eigvalsh(self.hessian)
            case "rotation":
                return np.eye(count)
        return super()._derive_attribute(name)

    def _get_refit_state(self) -> Record:
        options = self._options
        has_functions = options is None or options.model is not None or callable(options.exact)
        return super()._get_refit_state() | {"_options": None if has_functions else options}
