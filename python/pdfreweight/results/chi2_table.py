"""The chi2 of the data against the original set, in the parts that LHC papers print."""

from collections.abc import Sequence
from typing import NamedTuple

from pdfreweight import _core
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.model.dataset import Dataset, get_core_datasets
from pdfreweight.model.prior import Prior
from pdfreweight.results.record import Record, decode_array, decode_values
from pdfreweight.results.summary import Summary, get_dataset_labels

_SIDES = "with_pdf_uncertainty", "without_pdf_uncertainty"


class Chi2Parts(NamedTuple):
    """`total` is the sum of the entries of `partial`, `correlated`, `pdf_penalty` and `log_term`."""

    partial: list[float]  # of each data set, with its points shifted by the nuisance parameters
    correlated: float  # the sum of the squared nuisance parameters
    pdf_penalty: float  # the sum of the squared shifts along the eigenvectors, in units of one sigma
    log_term: float | None  # of an xFitter steering file's chi2
    total: float
    p_value: float  # of the total without `log_term`, which has no chi2 distribution

    def format_sum(self, point_count: int, preposition: str) -> str:
        terms = {"correlated": self.correlated, "PDF": self.pdf_penalty, "log": self.log_term}
        texts = "".join(f", {value:z.1f} {name}" for name, value in terms.items() if value)
        p_value = f"p = {self.p_value:.2g}" if self.p_value > 1e-300 else "p < 1e-300"
        total = f"{self.total:z.1f} / {point_count} {preposition} PDF uncertainty, {p_value}"
        return f"{total} ({sum(self.partial):z.1f} partial{texts})" if texts else total


class Chi2Table(NamedTuple):
    """With the PDF uncertainty at 68% and without it. Neither depends on tolerances or weights."""

    names: list[str]
    n_points: list[int]  # of each data set, without infinite uncertainties and projected modes
    with_pdf_uncertainty: Chi2Parts
    without_pdf_uncertainty: Chi2Parts

    @property
    def degrees_of_freedom(self) -> int:
        return sum(self.n_points)

    def _add_log_term(self, log_term: float | None) -> Chi2Table:
        if not log_term:
            return self
        included, excluded = (
            parts._replace(log_term=log_term, total=parts.total + log_term)
            for parts in (self.with_pdf_uncertainty, self.without_pdf_uncertainty)
        )
        return self._replace(with_pdf_uncertainty=included, without_pdf_uncertainty=excluded)

    def format_totals(self) -> list[tuple[str, str]]:
        """The rows for the summary of a result."""
        return [
            ("chi2 / dof", self.with_pdf_uncertainty.format_sum(self.degrees_of_freedom, "with")),
            ("", self.without_pdf_uncertainty.format_sum(self.degrees_of_freedom, "without")),
        ]

    @property
    def summary(self) -> Summary:
        partials = self.with_pdf_uncertainty.partial, self.without_pdf_uncertainty.partial
        rows = [
            (label, f"partial {included:z.1f} / {count} with PDF uncertainty, {excluded:z.1f} without")
            for label, count, included, excluded in zip(
                get_dataset_labels(self.names), self.n_points, *partials, strict=True
            )
        ]
        return Summary("Chi2 against the original set", rows + self.format_totals(), None)

    def __repr__(self) -> str:
        return self.summary.format_text()

    def _repr_html_(self) -> str:
        return self.summary.format_html()


def build_chi2_table(
    prior: Prior,
    datasets: Sequence[Dataset],
    core_table: _core.Chi2Table | None = None,
) -> Chi2Table:
    """`core_table` is that of a verdict, and saves a pass over the data."""
    if core_table is None:
        with execution_context as execution:
            core_table = _core.compute_chi2_table(
                prior._core_prior, get_core_datasets([*datasets]), execution
            )
    sides = (
        Chi2Parts(
            parts.partial.tolist(),
            parts.correlated,
            parts.pdf_penalty,
            None,
            parts.total,
            parts.p_value,
        )
        for parts in (core_table.with_pdf_uncertainty, core_table.without_pdf_uncertainty)
    )
    return Chi2Table([dataset.name for dataset in datasets], core_table.n_points, *sides)


class Chi2Attributes:
    """The headline numbers of a result's `chi2_table`. They are None without data, or if not stored."""

    chi2_table: Chi2Table | None

    @property
    def chi2_with_pdf_uncertainty(self) -> float | None:
        """Of all data against the original set, with its uncertainty at 68% in the covariance."""
        if self.chi2_table is None:
            return None
        parts = self.chi2_table.with_pdf_uncertainty
        return parts.total - (parts.log_term or 0)

    @property
    def p_value(self) -> float | None:
        """The probability for consistent data of a `chi2_with_pdf_uncertainty` at least as large."""
        return None if self.chi2_table is None else self.chi2_table.with_pdf_uncertainty.p_value

    def _encode_chi2_table(self) -> Record:
        table = self.chi2_table
        return {
            "chi2_with_pdf_uncertainty": self.chi2_with_pdf_uncertainty,
            "p_value": self.p_value,
            "chi2_table": table and encode_chi2_table(table),
        }


def encode_chi2_table(table: Chi2Table) -> Record:
    return table._asdict() | {key: getattr(table, key)._asdict() for key in _SIDES}


def decode_chi2_table(record: Record) -> Chi2Table:
    fields = decode_values(record, names=list[str], n_points=list[int])
    dataset_count = len(fields["names"])
    if len(fields["n_points"]) != dataset_count:
        raise InputError(f"'n_points' must have an entry for each of {dataset_count} data sets")
    for key in _SIDES:
        terms = decode_values(
            record[key],
            correlated=float,
            pdf_penalty=float,
            log_term=float | None,
            total=float,
            p_value=float,
        )
        fields[key] = Chi2Parts(decode_array(record[key], "partial", dataset_count).tolist(), **terms)
    return Chi2Table(**fields)
