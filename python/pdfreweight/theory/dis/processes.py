"""The process, observable, final state and target of each row of a table, from its columns or options."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

from pdfreweight.errors import InputError
from pdfreweight.model.bin_variables import normalise_label
from pdfreweight.model.records import Bins
from pdfreweight.options.dis import DisOptions
from pdfreweight.theory.dis.kinematics import check_single_source, find_column_name
from pdfreweight.theory.dis.points import DisObservable

# The leptons are massless, so a muon is equivalent to an electron.
_LEPTONS = {"e-": 11, "e+": -11, "mu-": 11, "mu+": -11, "nu": 12, "nubar": -12}
_OBSERVABLES: dict[str, DisObservable] = {name: name for name in get_args(DisObservable.__value__)}
_OBSERVABLE_DESCRIPTIONS = {
    "reduced": "the reduced cross section",
    "dxdq2": "d2sigma/dx dQ2 in pb/GeV^2",
    "dxdy": "d2sigma/dx dy in pb",
    "chorus": "(1/E) d2sigma/dx dy in 1e-38 cm^2/GeV",
    "nutev": "100 pi / (GF^2 M E) d2sigma/dx dy",
    "f2": "F2",
    "fl": "FL",
    "xf3": "xF3",
}
_FLAVOURS: dict[str, Literal["total", "charm"]] = {"total": "total", "inclusive": "total", "charm": "charm"}
_TARGETS = {
    "proton": (1, 1),
    "neutron": (0, 1),
    "deuteron": (1, 2),
    "isoscalar": (1, 2),
    "carbon": (6, 12),
    "argon": (18, 40),
    "iron": (26, 56),
    "tungsten": (74, 184),
    "gold": (79, 197),
    "lead": (82, 208),
}


class Quantity(NamedTuple):
    """What the points of one `DisPoints` have in common."""

    observable: DisObservable
    flavour: Literal["total", "charm"]
    target: tuple[float, float] | None

    @property
    def is_cross_section(self) -> bool:
        return self.observable not in ("f2", "fl", "xf3")


class Process(NamedTuple):
    lepton: int
    is_charged_current: bool
    quantity: Quantity
    denominator_target: tuple[float, float] | None = None  # for a ratio of two targets

    def get_denominator(self) -> Process:
        return self._replace(
            quantity=self.quantity._replace(target=self.denominator_target), denominator_target=None
        )

    def __str__(self) -> str:
        current = "CC" if self.is_charged_current else "NC"
        lepton = next(name for name, pid in _LEPTONS.items() if pid == self.lepton)
        return (
            f"{_OBSERVABLE_DESCRIPTIONS[self.quantity.observable]} of {current} "
            f"{lepton} ({'charm' if self.quantity.flavour == 'charm' else 'inclusive'})"
            + (", as a ratio of two targets" if self.denominator_target else "")
        )


class ProcessColumns:
    """The rows are parsed on demand, so that one which is cut may hold anything."""

    def __init__(self, bins: Bins, options: DisOptions, target: str | None) -> None:
        self._bins = bins
        self._option_values = {
            "dis_process": options.dis_process,
            "dis_observable": options.dis_observable,
            "dis_flavour": options.dis_flavour,
            "dis_target": target,
        }
        self._column_names = {option: find_column_name(bins, option) for option in self._option_values}
        for option, name in self._column_names.items():
            check_single_source(option, self._option_values[option], name)
        if options.dis_process is not None:
            _parse_process(options.dis_process)
        elif self._column_names["dis_process"] is None:
            raise InputError(
                "the process is unknown; give `dis_process`, such as 'NC e-', or a column process"
            )
        if target is not None:
            _parse_targets(target)

    def parse_row(self, row: int) -> Process:
        process, observable, flavour, target = (
            self._option_values[option] if name is None else str(self._bins[name][row])
            for option, name in self._column_names.items()
        )
        numerator_target, denominator_target = (None, None) if target is None else _parse_targets(target)
        quantity = Quantity(
            "reduced" if observable is None else _parse_choice(observable, _OBSERVABLES, "observable"),
            "total" if flavour is None else _parse_choice(flavour, _FLAVOURS, "final state"),
            numerator_target,
        )
        lepton, is_charged_current = _parse_process(str(process))
        is_neutrino_cc = is_charged_current and abs(lepton) == _LEPTONS["nu"]
        if quantity.observable in ("chorus", "nutev") and not is_neutrino_cc:
            raise InputError(
                f"the observable {quantity.observable!r} is defined only for 'CC nu' and 'CC nubar', not for "
                f"{process!r}; choose another `dis_observable`"
            )
        return Process(lepton, is_charged_current, quantity, denominator_target)


def _parse_choice[T](text: str, choices: Mapping[str, T], description: str) -> T:
    if (label := normalise_label(text)) not in choices:
        raise InputError(f"the {description} {text!r} is unknown; choose from {', '.join(choices)}")
    return choices[label]


def _parse_process(text: str) -> tuple[int, bool]:
    match = re.fullmatch(r"(nc|cc)-?(.+?)p?", normalise_label(text))
    if not match or match[2] not in _LEPTONS:
        raise InputError(
            f"the process {text!r} is unknown; write NC or CC and one of {', '.join(_LEPTONS)}, as in 'NC e-'"
        )
    return _LEPTONS[match[2]], match[1] == "cc"


def _parse_targets(text: str) -> tuple[tuple[float, float], tuple[float, float] | None]:
    """The numerator and the denominator of TARGET/TARGET, or one target and `None`."""
    numerator, is_ratio, denominator = text.partition("/")
    return _parse_target(numerator), _parse_target(denominator) if is_ratio else None


def _parse_target(text: str) -> tuple[float, float]:
    numbers: Any = _TARGETS.get(text.strip().lower()) or text.split(",")
    try:
        charge, mass_number = map(float, numbers)
        if 0 <= charge <= mass_number and 1 <= mass_number < 300:
            return charge, mass_number
    except ValueError:
        pass
    raise InputError(
        f"the target {text!r} is unknown; write Z,A with 0 <= Z <= A and 1 <= A < 300, or one of "
        + ", ".join(_TARGETS)
    )
