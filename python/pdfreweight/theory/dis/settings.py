"""The order, the heavy quarks and the electroweak parameters of deep-inelastic predictions."""

import math
from dataclasses import dataclass
from itertools import batched
from typing import Any, Literal

from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet

type Scheme = Literal["fonll", "zero-mass"]

W_MASS, Z_MASS = 80.377, 91.1876
SIN2_THETA_W = 1 - (W_MASS / Z_MASS) ** 2
FERMI_CONSTANT = 1.1663787e-5
FINE_STRUCTURE_CONSTANT = 1 / 137.035999

CHARM, BOTTOM, TOP = 4, 5, 6
_QUARK_NAMES = {CHARM: "Charm", BOTTOM: "Bottom", TOP: "Top"}
_ORDER_NAMES = ("LO", "NLO", "NNLO")
_FONLL_NAMES = ("FONLL", "FONLL-A", "FONLL-C")

# The magnitudes, with the rows u, c, t and the columns d, s, b.
_FULL_CKM = (0.97428, 0.2253, 0.00347, 0.2252, 0.97345, 0.041, 0.00862, 0.0403, 0.999152)
# Unitary in two generations: inclusive massless results equal those of a diagonal matrix, but d -> c remains.
_CABIBBO_SINE = _FULL_CKM[3]
_CABIBBO_COSINE = math.sqrt(1 - _CABIBBO_SINE**2)
_CABIBBO_CKM = (_CABIBBO_COSINE, _CABIBBO_SINE, 0, _CABIBBO_SINE, _CABIBBO_COSINE, 0, 0, 0, 1)


@dataclass(frozen=True)
class DisSettings:
    scheme: Scheme
    order: int  # the highest power of alpha_s
    thresholds: dict[int, float]  # in GeV, for each heavy quark that is a parton of the set
    masses: dict[int, float]  # in GeV, for each quark whose mass is kept

    @property
    def ckm(self) -> tuple[float, ...]:
        return _FULL_CKM if self.scheme == "fonll" else _CABIBBO_CKM

    @property
    def scheme_name(self) -> str:
        return _FONLL_NAMES[self.order] if self.scheme == "fonll" else "zero-mass"

    def count_flavours(self, q2: float = math.inf) -> int:
        return 3 + sum(q2 >= threshold**2 for threshold in self.thresholds.values())

    def describe_settings(self) -> str:
        label, values = ("masses", self.masses) if self.masses else ("thresholds", self.thresholds)
        quarks = ", ".join(f"{_QUARK_NAMES[quark].lower()} {value:g} GeV" for quark, value in values.items())
        return (
            f"{_ORDER_NAMES[self.order]}, {self.scheme_name}, up to {self.count_flavours()} flavours, "
            f"{label}: {quarks or 'none'}; alpha_s of each member; "
            f"{'full CKM matrix' if self.ckm == _FULL_CKM else 'Cabibbo mixing'}; no target-mass corrections"
        )

    def describe_electroweak_parameters(self) -> str:
        rows = "; ".join(
            " ".join(f"{value:.8g}" for value in row) for row in batched(self.ckm, 3, strict=True)
        )
        return (
            f"MW = {W_MASS} GeV, MZ = {Z_MASS} GeV, sin2(theta_W) = {SIN2_THETA_W:.8g}, "
            f"GF = {FERMI_CONSTANT} GeV^-2, alpha = 1/{1 / FINE_STRUCTURE_CONSTANT:.9g}, "
            f"and |CKM| = ({rows}) with the rows u, c, t"
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "order": _ORDER_NAMES[self.order],
            "scheme": self.scheme_name,
            "flavour_count": self.count_flavours(),
            "thresholds": {_QUARK_NAMES[quark].lower(): value for quark, value in self.thresholds.items()},
            "masses": {_QUARK_NAMES[quark].lower(): value for quark, value in self.masses.items()},
            "ckm": list(self.ckm),
            "w_mass": W_MASS,
            "z_mass": Z_MASS,
            "sin2_theta_w": SIN2_THETA_W,
            "fermi_constant": FERMI_CONSTANT,
            "fine_structure_constant": FINE_STRUCTURE_CONSTANT,
        }


def read_settings(pdf: PDFSet, scheme: Scheme, order: int | None) -> DisSettings:
    """The settings that agree with the evolution of `pdf`. `order` replaces its OrderQCD."""
    metadata = {key.lower(): value for key, value in pdf.metadata().items()}  # nCTEQ writes OrderQcd

    def read_number(key: str, remedy: str = "add it to the set's .info file") -> float:
        try:
            return float(metadata[key.lower()])
        except KeyError, ValueError:
            raise InputError(
                f"{pdf.name} has no number for {key}, which deep-inelastic predictions need; {remedy}"
            ) from None

    def read_mass(key: str) -> float:
        if not 0 < (mass := read_number(key)) < math.inf:
            raise InputError(f"{pdf.name} has {key} = {mass:g}; write a positive mass in its .info file")
        return mass

    def read_threshold(name: str) -> float:
        if metadata.get("flavorscheme", "").lower() == "fixed":
            return 0
        return read_mass(f"Threshold{name}" if f"threshold{name.lower()}" in metadata else f"M{name}")

    power = read_number("OrderQCD", "give `dis_order`") if order is None else order
    if power not in range(len(_ORDER_NAMES)):
        origin = f"OrderQCD of {pdf.name}" if order is None else "the order"
        raise InputError(
            f"{origin} is {power:g}, but deep-inelastic predictions exist only at LO, NLO and NNLO "
            "(0, 1 and 2); choose one with `dis_order`"
        )
    # Five-flavour sets also state MTop, so NumFlavors decides which masses are thresholds.
    if (flavour_count := read_number("NumFlavors")) not in range(3, TOP + 1):
        raise InputError(f"{pdf.name} has NumFlavors = {flavour_count:g}; use a set with 3 to 6 flavours")
    thresholds = {
        quark: read_threshold(name) for quark, name in _QUARK_NAMES.items() if quark <= flavour_count
    }
    massive_quarks = (CHARM, BOTTOM) if scheme == "fonll" else ()
    masses = {quark: read_mass(f"M{_QUARK_NAMES[quark]}") for quark in massive_quarks}
    if any(list(values.values()) != sorted(values.values()) for values in (thresholds, masses)):
        raise InputError(
            f"the quark masses or thresholds of {pdf.name} do not ascend from charm to top; correct its "
            ".info file"
        )
    return DisSettings(scheme, int(power), thresholds, masses)
