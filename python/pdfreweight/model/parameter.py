"""Parameters that are fitted together with the PDFs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import as_matrix, as_vector
from pdfreweight.errors import InputError
from pdfreweight.model.dataset import Dataset, Datasets, as_datasets
from pdfreweight.model.pdf_set import PDFSet


@dataclass(frozen=True)
class Parameter:
    """A free parameter. It acts through its templates, its members, or the model given to `profile`.

    Parameters
    ----------
    value
        The value with which the data sets' predictions were computed.
    step
        A change of about its expected uncertainty. Needed only for a model.
    templates
        Central predictions, for the points of all data sets in order, at two or more values of the parameter.
    relative
        The templates' change multiplies the predictions, instead of adding to them.
    members
        Two variation members of the set, each with its value. The predictions are linear in the parameter,
        with the slope between these members. The new set then moves with the parameter.
    prior
        The mean and sigma of a Gaussian prior.
    """

    name: str
    value: float
    step: float = 0.0
    templates: Mapping[float, ArrayLike] | None = None
    relative: bool = False
    members: Mapping[int, float] | None = None
    prior: tuple[float, float] | None = None

    @classmethod
    def alpha_s(cls, pdf: PDFSet, prior: tuple[float, float] | None = None) -> Parameter:
        """alpha_s(M_Z), from the `+as` members of a set."""
        members = [member for member, role in enumerate(pdf.roles) if role.startswith("variation")]
        couplings = {member: float(pdf.metadata(member).get("AlphaS_MZ", "nan")) for member in [0, *members]}
        varied = {
            member: couplings[member] for member in members if abs(couplings[member] - couplings[0]) > 0
        }
        if len(varied) != 2:
            raise InputError(
                f"{pdf.name} has no two variation members with their own AlphaS_MZ; use templates or "
                "`alpha_s_series`"
            )
        return cls("alpha_s", couplings[0], members=varied, prior=prior)

    @classmethod
    def alpha_s_series(
        cls,
        pdf: PDFSet,
        datasets: Datasets,
        sets: Sequence[PDFSet],
        predictions: Sequence[ArrayLike] | None = None,
        prior: tuple[float, float] | None = None,
    ) -> Parameter:
        """alpha_s(M_Z), from `sets` that repeat the fit of `pdf` at other values of it.

        `predictions` has an entry (points,) or (members, points) for each set, with the points of all
        `datasets` in order. By default they come from the interpolation grids of the data sets.
        """
        from pdfreweight.model.alpha_s_series import build_series_templates, get_coupling

        templates = build_series_templates(pdf, as_datasets(datasets), sets, predictions)
        return cls("alpha_s", get_coupling(pdf), templates=templates, prior=prior)

    @classmethod
    def normalisation(
        cls,
        of: Dataset,
        among: Iterable[Dataset] | None = None,
        *,
        name: str = "normalisation",
        prior: tuple[float, float] | None = None,
    ) -> Parameter:
        """A factor on the predictions for one data set, `among` those that are fitted."""
        is_scaled = np.concatenate([np.full(len(data), data is of) for data in as_datasets(among or of)])
        return cls(
            name, 1.0, 0.1, {1.0: np.ones(len(is_scaled)), 2.0: 1.0 + is_scaled}, relative=True, prior=prior
        )

    def _build_core_parameter(self) -> _core.Parameter:
        templates, members = self.templates or {}, self.members or {}
        nodes = as_vector([*templates] or [*members.values()], "the nodes")
        template_rows: Any = [*templates.values()] or np.empty((0, 0))
        rows = as_matrix(template_rows, "templates", "nodes, points")
        mean, sigma = self.prior or (0.0, None)
        return _core.Parameter(
            self.name, self.value, self.step, nodes, rows, self.relative, [*members], mean, sigma
        )


class FittedParameter(NamedTuple):
    """Uncertainties are at 68%, and `error` is the quadrature sum of the other two.

    `pdf_error` is the spread of the fitted value over the set's members. `other_error` comes from the data
    and the parameters' priors.
    """

    value: float
    error: float
    pdf_error: float
    other_error: float


def describe_extrapolation(value: float, prediction_range: tuple[float, float] | None) -> str:
    """The note for a fitted `value`, which is empty within `prediction_range` and without one."""
    low, high = prediction_range or (value, value)
    return "" if low <= value <= high else "extrapolated"
