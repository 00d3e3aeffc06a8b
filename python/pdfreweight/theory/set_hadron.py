"""Which hadron a PDF set describes.

LHAPDF has no key for polarisation, and published sets omit `Particle` or give 2212 for a nucleus. So the
description and the sum rules of the central member also count as evidence.
"""

import re
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet

PROTON = 2212
_HYDROGEN = 1000010010
_PION = 211
_VALENCE_TOLERANCE = 0.3
_NODE_COUNT = 12
_NUCLEUS = r"for nucleus \((\d+), *(\d+)\)|\b(?:nCTEQ|nNNPDF|TUJU|KSASG)\S*_A?(\d+)_Z?(\d+)(?![^\W_])"
_POLARISED = (
    r"(?i)(?<!un)(?<!un-)(?<!non-)polari[sz]ed|helicit|(?<![a-z])(nnpdf|mappdf)?pol(pdf)?(?![a-z])|dssv"
)


class SetHadron(NamedTuple):
    pid: int | None  # None if unknown
    is_polarised: bool | None
    momentum: float  # the integral of x f(x), summed over the partons
    valence: Floats  # the integrals of q - qbar for d, u and s

    @property
    def has_proton_valence(self) -> bool:
        return _has_valence(self.valence, PROTON)

    def is_antiparticle_of(self, pid: int) -> bool:
        """Whether the set has to be conjugated to describe the hadron `pid`."""
        if self.pid is not None:
            return is_meson(self.pid) == is_meson(pid) and self.pid * pid < 0
        return bool(self.valence @ _count_valence_quarks(pid) < 0) if is_meson(pid) else pid < 0


def is_meson(pid: int) -> bool:
    return 100 < abs(pid) < 1000


def is_nucleus(pid: int) -> bool:
    return abs(pid) > _HYDROGEN


def normalise_pid(pid: int) -> int:
    return PROTON if pid == _HYDROGEN else pid


_hadrons_by_set: WeakKeyDictionary[PDFSet, SetHadron] = WeakKeyDictionary()


def identify_hadron(pdf: PDFSet) -> SetHadron:
    if pdf not in _hadrons_by_set:
        _hadrons_by_set[pdf] = _infer_hadron(pdf)
    return _hadrons_by_set[pdf]


def _infer_hadron(pdf: PDFSet) -> SetHadron:
    metadata = pdf.metadata()
    text = " ".join([pdf.name, metadata.get("SetDesc", ""), metadata.get("SetType", "")])
    momentum, valence = _integrate_central_member(pdf)
    pid = _find_pid(metadata.get("Particle", ""), text, valence)
    if declaration := metadata.get("Polarised", metadata.get("Polarized")):
        if declaration.lower() not in ("true", "false"):
            raise InputError(f"{pdf.name}: Polarised is {declaration!r}; write true or false")
        is_polarised: bool | None = declaration.lower() == "true"
    elif abs(momentum - 1) < 0.1 and valence.min() > -_VALENCE_TOLERANCE and valence.sum() > 2.5:
        is_polarised = False
    elif re.search(_POLARISED, text) or (abs(momentum) < 0.4 and _has_helicity_valence(valence)):
        is_polarised = True
    else:
        is_polarised = None
    return SetHadron(pid, is_polarised, momentum, valence)


def _find_pid(particle: str, text: str, valence: Floats) -> int | None:
    pid = normalise_pid(int(particle)) if re.fullmatch(r"[+-]?\d{1,10}", particle) else None
    if pid not in (None, PROTON):
        return pid
    if match := re.search(_NUCLEUS, text):
        mass_number, charge = (int(group) for group in match.groups() if group)
        return normalise_pid(1_000_000_000 + 10_000 * charge + 10 * mass_number)
    return pid or next((pid for pid in (PROTON, _PION, -_PION) if _has_valence(valence, pid)), None)


def _integrate_central_member(pdf: PDFSet) -> tuple[float, Floats]:
    central = pdf._core_set.member(0)
    # The midpoint rule in t = x^(1/4), which removes the singularities at x = 0.
    low, high = central.x[0] ** 0.25, min(1, central.x[-1]) ** 0.25
    step = (high - low) / _NODE_COUNT
    t = low + step * (np.arange(_NODE_COUNT) + 0.5)
    x, weights = t**4, 4 * t**3 * step
    scale = np.clip(3, central.q[0][0], central.q[-1][-1])
    xf = pdf.xf(np.array([1, 2, 3, -1, -2, -3, 4, -4, 21])[:, None], x, scale)[0]
    return float(xf.sum(axis=0) @ weights), (xf[:3] - xf[3:6]) @ (weights / x)


def _has_valence(valence: Floats, pid: int) -> bool:
    return bool(np.abs(valence - _count_valence_quarks(pid)).max() < _VALENCE_TOLERANCE)


def _has_helicity_valence(valence: Floats) -> bool:
    """In the proton, the valence helicities are about -0.3 for d and 0.7 for u. Those of a pion are 1."""
    return bool(np.abs(valence - [-0.3, 0.7, 0]).max() < 0.2)


def _count_valence_quarks(pid: int) -> Floats:
    """The numbers of quarks minus antiquarks of d, u and s, from the digits of a PDG id."""
    counts, quarks = np.zeros(10), [int(digit) for digit in str(abs(pid))[:-1]]
    # A meson with a positive id has its heavier quark if that is of up type, and otherwise the antiquark.
    np.add.at(counts, quarks, np.array([1, -1]) * (-1) ** quarks[0] if is_meson(pid) else 1)
    return counts[1:4] if pid > 0 else -counts[1:4]
