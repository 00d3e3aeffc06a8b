"""What the results of Hessian and Bayesian reweighting have in common."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError, NotStoredError
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.ensemble import pad_unfitted_members
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.prior import Prior, restore_prior
from pdfreweight.results.chi2_table import Chi2Attributes, Chi2Table, build_chi2_table, decode_chi2_table
from pdfreweight.results.dataset_fit import (
    DatasetFit,
    Nuisances,
    PredictionBands,
    TheoryErrors,
    build_dataset_fit,
    build_theory_errors,
    decode_dataset_fit,
    decode_theory_errors,
    encode_dataset_fit,
    encode_theory_errors,
    format_theory_rows,
    list_theory_error_kinds,
)
from pdfreweight.results.mixing import Mixing, decode_set_reference
from pdfreweight.results.mixing_record import decode_mixing, encode_mixing
from pdfreweight.results.record import Record, decode_array, decode_values
from pdfreweight.results.summary import (
    TRUST_COLOURS,
    VERDICT_FIGURES,
    Caution,
    Summary,
    Verdict,
    format_figure_rows,
)

__all__ = ["Nuisances", "Result", "TheoryErrors", "stored_property"]


class stored_property[T](cached_property[T]):
    """A computed result takes it from the core on first use, and a loaded result from its record."""

    if not TYPE_CHECKING:

        def __get__(self, instance, owner=None):
            if instance is None or instance._stored_record is None:
                return super().__get__(instance, owner)
            return instance.__dict__.setdefault(self.attrname, instance._derive_attribute(self.attrname))


class Result(Mixing, Chi2Attributes):
    """The fit of data to a prior. A loaded or unpickled result has the same class and attributes."""

    # For a run with further sets: the mixing of the joint members. The result's own is then the first set's.
    joint_mixing: Mixing | None = None

    _fitted_data_notes: Sequence[str] = ()  # from the comparison with the data of the original fit
    _core_result: _core.ProfileResult | _core.ReweightResult
    _input_datasets: list[Dataset]  # absent after loading, since result.json has no predictions of members

    def __init__(
        self, prior: Prior, datasets: list[Dataset], core_result: _core.ProfileResult | _core.ReweightResult
    ) -> None:
        self.prior = prior
        self._input_datasets = datasets
        self._core_result = core_result

    @stored_property
    def _core_mixing(self) -> _core.Mixing:
        return self._core_result.mixing

    @stored_property
    def inputs(self) -> Record:
        """The original set, and the path and SHA-256 of each file that a data set was read from."""
        original_set = self.prior._get_original_set()
        return {
            "pdf": original_set and original_set.to_record(),
            "tolerances": None,
            "datasets": [dataset.origin.to_record() for dataset in self._input_datasets],
            "other_sets": [],
        }

    @stored_property
    def w(self) -> Floats:
        """The new central member along the old eigenvectors. For pairs, w[k] > 0 points to member 2k + 1."""
        return self._core_result.w

    @stored_property
    def n_data(self) -> int:
        return self._core_result.n_data

    @stored_property
    def chi2_before(self) -> float:
        """Of the new data alone, summed over the data sets with their weights."""
        return self._core_result.chi2_before

    @stored_property
    def chi2_after(self) -> float:
        return self._core_result.chi2_after

    @stored_property
    def penalty(self) -> float:
        """The increase of the original fit's chi2."""
        return self._core_result.penalty

    @stored_property
    def penalty_ratio(self) -> float:
        """The penalty over the tolerance."""
        return self._core_result.penalty_ratio

    @stored_property
    def datasets(self) -> list[DatasetFit]:
        """For each data set: `chi2_before`, `chi2_after`, `theory_after`, `shifted_data`, `pulls`, ..."""
        return list(map(build_dataset_fit, self._input_datasets, self._core_result.datasets, strict=True))

    @stored_property
    def bands(self) -> list[PredictionBands]:
        """For each data set: the PDF uncertainty of its predictions before and after."""
        bands = []
        for dataset in self._input_datasets:
            predictions = pad_unfitted_members(dataset.predictions, self.prior._core_prior.layout)
            uncertainties = (
                ensemble.uncertainty(predictions, self.prior.confidence_level)
                for ensemble in (self.prior, self.joint_mixing or self)
            )
            bands.append(PredictionBands(*(np.array([each.minus, each.plus]) for each in uncertainties)))
        return bands

    @stored_property
    def nuisances(self) -> Nuisances:
        fitted = self._core_result.nuisances
        return Nuisances(fitted.names, fitted.values, fitted.errors)

    @stored_property
    def theory_errors(self) -> TheoryErrors | None:
        """`None` if no data set has `theory_errors` or `scale_variations`."""
        if not any(map(list_theory_error_kinds, self._input_datasets)):
            return None
        return build_theory_errors(self._input_datasets, self.nuisances, self.chi2_after)

    @stored_property
    def verdict(self) -> Verdict:
        verdict = self._core_result.verdict
        notes = [f"{data.name or 'data'}: {note}" for data in self._input_datasets for note in data.notes]
        cautions = [str(note) for note in self._fitted_data_notes if isinstance(note, Caution)]
        notes[:0] = (note for note in self._fitted_data_notes if not isinstance(note, Caution))
        trust = list(TRUST_COLOURS)[max(verdict.trust, bool(cautions))]
        figures = {key: getattr(verdict, key) for key in VERDICT_FIGURES}
        return Verdict(trust, verdict.reasons + cautions, verdict.notes + notes, **figures)

    @stored_property
    def chi2_table(self) -> Chi2Table | None:
        """The chi2 against the original set in its parts, with and without the PDF uncertainty."""
        if self.n_data == 0:
            return None
        table = build_chi2_table(self.prior, self._input_datasets, self._core_result.verdict.chi2_table)
        return table._add_log_term(getattr(self, "log_term", None))

    @property
    def summary(self) -> Summary:
        dataset_chi2 = [(fit.name, fit.chi2_after / max(fit.n_data, 1)) for fit in self.datasets]
        return Summary(*self._summary_table, self.verdict, dataset_chi2)

    @stored_property
    def _summary_table(self) -> tuple[str, list[tuple[str, str]]]:
        title, rows = self._format_summary_table()
        if self.theory_errors is not None:
            rows = rows + format_theory_rows(self.theory_errors, self.datasets)
        if self.chi2_table is not None:
            rows = rows + self.chi2_table.format_totals()
        return title, rows + self._format_figure_rows()

    def _format_figure_rows(self) -> list[tuple[str, str]]:
        return format_figure_rows(self.verdict)

    def _format_summary_table(self) -> tuple[str, list[tuple[str, str]]]:
        """The title and the rows."""
        raise NotImplementedError

    @property
    def _central_coefficients(self) -> Floats:
        """The coefficients of the old members in the new central prediction."""
        return self._core_mixing.matrix.first_row

    def _get_source_set(self) -> PDFSet:
        return self.prior._source_set or super()._get_source_set()

    def _get_baseline_members(self) -> range:
        return self._find_new_baseline(self.prior._baseline_count)

    def _encode_attributes(self) -> Record:
        title, rows = self._summary_table
        keys = "n_data", "chi2_before", "chi2_after", "penalty", "penalty_ratio", "w"
        return {
            "summary": {"title": title, "rows": rows},
            "verdict": self.verdict._asdict(),
            **{key: getattr(self, key) for key in keys},
            **self._encode_chi2_table(),
            "datasets": list(map(encode_dataset_fit, self.datasets, self.bands, strict=True)),
            "nuisances": self.nuisances._asdict() | {"pulls": self.nuisances.pulls},
            **({"theory_errors": encode_theory_errors(self.theory_errors)} if self.theory_errors else {}),
            **super()._encode_attributes(),
            **({"joint_mixing": encode_mixing(self.joint_mixing._core_mixing)} if self.joint_mixing else {}),
        }

    @classmethod
    def _decode_attributes(cls, record: Record) -> Record:
        attributes = super()._decode_attributes(record)
        attributes |= decode_values(
            record, n_data=int, chi2_before=float, chi2_after=float, penalty=float, penalty_ratio=float
        )
        if attributes["n_data"] <= 0 < attributes["chi2_before"]:
            raise InputError(f"'n_data' is {attributes['n_data']}, but 'chi2_before' is positive")
        if "joint_mixing" in record:
            attributes["joint_mixing"] = Mixing(decode_mixing(record["joint_mixing"]))
        original_set = None if "joint_mixing" in record else decode_set_reference(record["inputs"])
        prior = restore_prior(record["settings"], (original_set,) if original_set else ())
        fits = [decode_dataset_fit(entry) for entry in record["datasets"]]
        names = decode_values(record["nuisances"], names=list[str])["names"]
        nuisance_arrays = (decode_array(record["nuisances"], key, len(names)) for key in ("values", "errors"))
        table = decode_values(record["summary"], title=str, rows=list[tuple[str, str]])
        verdict = decode_values(record["verdict"], trust=_TRUST_TYPE, reasons=list[str], notes=list[str])
        verdict |= decode_values(record["verdict"], **dict.fromkeys(VERDICT_FIGURES, float | None))
        nuisances = Nuisances(names, *nuisance_arrays)
        if "theory_errors" in record:
            attributes["theory_errors"] = decode_theory_errors(record["theory_errors"], nuisances, len(fits))
        return attributes | {
            "prior": prior,
            "chi2_table": decode_chi2_table(record["chi2_table"]) if record.get("chi2_table") else None,
            "w": decode_array(record, "w", prior.n_eigenvectors),
            "datasets": [fit for fit, _ in fits],
            "bands": [bands for _, bands in fits],
            "nuisances": nuisances,
            "verdict": Verdict(**verdict),
            "_summary_table": (table["title"], table["rows"]),
        }

    def _derive_attribute(self, name: str) -> Any:
        """The value of a `stored_property` that the record of a loaded result lacks."""
        if name in ("theory_errors", "chi2_table"):
            return None
        raise NotStoredError(f"the stored result has no {name!r}; run the analysis again")

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), self._get_refit_state()

    def _get_refit_state(self) -> Record:
        """What a pickle holds beyond the record, so that studies need no further arguments."""
        return {key: value for key, value in vars(self).items() if key in ("prior", "_input_datasets")}


_TRUST_TYPE = Literal["reliable", "caution", "unreliable", "unusable"]
