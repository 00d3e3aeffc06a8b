"""Nuclear modification factors."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.quantities.members import Members, get_q_range, get_x_range
from pdfreweight.model.quantities.terms import Term

if TYPE_CHECKING:
    from pdfreweight.model.pdf_set import PDFSet

_BASELINES = {"EPPS16nlo_CT14nlo_": "CT14nlo", "EPPS21nlo_CT18Anlo_": "CT18ANLO"}
_ISOSPIN_PARTNERS = {1: 2, 2: 1, -1: -2, -2: -1}


def get_baseline_name(pdf: PDFSet) -> str | None:
    return next((name for prefix, name in _BASELINES.items() if pdf.name.startswith(prefix)), None)


def find_installed_baseline(pdf: PDFSet) -> PDFSet | None:
    """Load the default baseline of `pdf` from its parent directory or the LHAPDF path, or return None."""
    name = get_baseline_name(pdf)
    for source in (pdf.path.parent / name, name) if name else ():
        try:
            return type(pdf)(source)
        except InputError:
            continue
    return None


def get_nucleus(pdf: PDFSet) -> tuple[int, int] | None:
    """Return (Z, A) from the PDG code, or else from a set name in nCTEQ's convention."""
    if pdg_match := re.fullmatch(r"100(\d{3})(\d{3})\d", pdf.metadata().get("Particle", "").strip()):
        return int(pdg_match[1]), int(pdg_match[2])
    name_match = re.search(r"FullNuc_(\d+)_(\d+)", pdf.name)
    return (int(name_match[2]), int(name_match[1])) if name_match else None


def _is_bound_proton_set(pdf: PDFSet) -> bool:
    """Test the valence sum u - d, which is 1 for a bound proton. Set headers do not record this."""
    x = np.geomspace(*get_x_range(pdf), 200)
    u, ubar, d, dbar = pdf.xf([[2], [-2], [1], [-1]], x, np.clip(10, *get_q_range(pdf)))[0]
    return bool(np.sum(u - ubar - d + dbar) * np.log(x[1] / x[0]) > 0.7)


def _mix_isospin(xf: Callable[[int], Floats], proton_fraction: float, pdg_id: int) -> Floats:
    return proton_fraction * xf(pdg_id) + (1 - proton_fraction) * xf(_ISOSPIN_PARTNERS.get(pdg_id, pdg_id))


class NuclearRatio:
    """The ratio of the nuclear set `pdf` to the proton set `baseline`, by default the one it was fitted with.

    With `bound_proton=True` the ratio is of a bound to a free proton; with False, of the nucleus to Z free
    protons and N free neutrons. The default is True unless Z = N. `nucleus` is (Z, A).
    """

    def __init__(
        self,
        pdf: PDFSet,
        baseline: PDFSet | None = None,
        bound_proton: bool | None = None,
        nucleus: tuple[int, int] | None = None,
    ) -> None:
        default_name, baseline = get_baseline_name(pdf), baseline or find_installed_baseline(pdf)
        if baseline is None:
            remedy = f"install {default_name}, or give" if default_name else "give"
            raise InputError(f"{pdf.name} needs its proton set: {remedy} it as baseline=PDFSet(...)")
        z, a = nucleus or get_nucleus(pdf) or (0, 0)
        if not 0 < z < a:
            raise InputError(
                f"{pdf.name} has no valid nucleus (Z = {z}, A = {a}); give nucleus=(Z, A) with 0 < Z < A"
            )
        self.pdf, self.baseline, self.z, self.a = pdf, baseline, z, a

        # Divide each baseline member by its corresponding proton member, so that the uncertainties cancel.
        indices = [i for i, role in enumerate(pdf.roles) if role.startswith("baseline")]
        self._nuclear_rows, self._proton_rows = np.arange(len(pdf)), np.zeros(len(pdf), int)
        is_default = default_name is not None and baseline.name.lower() == default_name.lower()
        self.baseline_note = "" if is_default or not default_name else f" (not its own, {default_name})"
        if is_default and len(indices) == len(baseline) - 1:
            self._proton_rows[indices] = range(1, len(baseline))
        elif indices:
            self._nuclear_rows[indices] = 0
            self.baseline_note += ", no baseline errors"

        is_proton = _is_bound_proton_set(pdf)
        self.bound_proton = (is_proton or 2 * z != a) if bound_proton is None else bound_proton
        if not self.bound_proton:
            self._proton_fractions = z / a if is_proton else 1, z / a
        elif is_proton:
            self._proton_fractions = 1, 1
        elif 2 * z == a:
            raise InputError("with Z = N a set does not determine its bound proton; use bound_proton=False")
        else:
            self._proton_fractions = z / (2 * z - a), 1  # inverts the isospin mixing

    def evaluate(self, members: Members, term: Term, x: ArrayLike, q: ArrayLike) -> Floats:
        def evaluate_side(pdf: PDFSet, rows: ArrayLike, proton_fraction: float) -> Floats:
            xf = cache(lambda i: members.mix_values(Members(pdf).evaluate_parton(i, x, q)[np.asarray(rows)]))
            values: Floats = term.evaluate(partial(_mix_isospin, xf, proton_fraction))
            return values

        nuclear = evaluate_side(self.pdf, self._nuclear_rows, self._proton_fractions[0])
        return nuclear / evaluate_side(self.baseline, self._proton_rows, self._proton_fractions[1])
