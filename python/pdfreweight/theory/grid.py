"""The public interface to one interpolation grid."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pdfreweight.formats.files import Floats, PathLike
from pdfreweight.formats.registry import check_theory_options
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.records import check_no_defects
from pdfreweight.options.events import EventOptions
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.beams import BeamSet
from pdfreweight.theory.grid_file import GridFile
from pdfreweight.theory.grid_model import predict_from_grids
from pdfreweight.theory.grids import find_grid_format
from pdfreweight.theory.observables import Observable


class Grid:
    """An interpolation grid or FK table, for one or two hadrons: PineAPPL, APPLgrid or fastNLO.

    Parameters
    ----------
    antiproton
        APPLgrid: the second beam is an antiproton.
    corrections
        APPLgrid and fastNLO: whether the stored factors are applied. By default as in the file.
    threshold, normalise
        fastNLO: add the threshold corrections, and apply the table's normalisation.
    mu_r, mu_f
        Flexible fastNLO tables: the scales, as expressions of s1 and s2.
    """

    def __init__(
        self,
        path: PathLike,
        *,
        antiproton: bool = False,
        corrections: Literal["on", "off"] | None = None,
        threshold: bool = False,
        normalise: bool = False,
        mu_r: str | None = None,
        mu_f: str | None = None,
    ) -> None:
        self.path = Path(path)
        options = TheoryOptions(
            events=EventOptions(),
            antiproton=antiproton,
            corrections=corrections,
            threshold=threshold,
            normalise=normalise,
            mu_r=mu_r,
            mu_f=mu_f,
        )
        check_theory_options({str(path): find_grid_format(path)}, options)
        self._file = GridFile(path, options, keeps_weights=True)
        operator = self._file.operator
        self.hadrons: list[int] = [hadron.pid for hadron in operator.hadrons]
        self.bin_widths: Floats = operator.bin_widths
        self.unit: str | None = operator.unit  # of a value times its bin width, if the file records it
        self.notes: list[str] = list(operator.notes)  # what is assumed because the file does not record it

    def __reduce__(self) -> tuple[Callable[[str], Grid], tuple[str]]:
        return partial(type(self), **self._file.options.to_dict()), (self._file.absolute_path,)

    def __len__(self) -> int:
        return len(self.bin_widths)

    @property
    def bins(self) -> dict[str, Floats]:
        """The variables of the bins by name, each with one value for each bin."""
        return {name: column.copy() for name, column in self._file.operator.bins.items()}

    @property
    def orders(self) -> list[str]:
        """The names of the perturbative orders, such as "as1a2" for alpha_s^1 alpha^2."""
        return self._file.operator.order_names

    def predict(
        self,
        pdf: PDFSet,
        *,
        beams: Sequence[BeamSet] | None = None,
        orders: str | None = None,
        xi_r: float = 1.0,
        xi_f: float = 1.0,
        beyond_last_x: Literal["error", "zero", "nearest"] = "error",
        extrapolate: bool = False,
    ) -> Floats:
        """The predictions, of shape (members of `pdf`, bins).

        Parameters
        ----------
        beams
            The sets of the hadrons, by default `pdf`. Any other set stays at its central member, unless it
            is the baseline of a nuclear set, or comes as (set, members) with a member for each of `pdf`'s.
        orders
            "lo", "nlo", "nnlo" in QCD, or a list such as "as0a2,as1a2,as0a3". By default all.
        xi_r, xi_f
            Factors on the renormalisation and factorisation scales.
        extrapolate
            Accept bins that come mostly from nodes outside the knots of a set.
        """
        keywords: dict[str, Any] = {"beams": beams, "orders": orders, "xi_r": xi_r, "xi_f": xi_f}
        options = TheoryOptions(**keywords, beyond_last_x=beyond_last_x, extrapolate=extrapolate)
        predictions = predict_from_grids(
            {"g1": self._file}, pdf, Observable(), options, require_variation=True
        )
        check_no_defects(predictions)
        return predictions.release_values()

    def __repr__(self) -> str:
        return f"<Grid {self.path.name}: {len(self)} bins, hadrons {self.hadrons}, orders {self.orders}>"
