"""The role, modifiers and sign that the name of an Error column encodes."""

from dataclasses import dataclass

from pdfreweight.errors import InputError

SCALING_MODIFIERS = {"M": "Linear", "A": "NoRescale", "P": "Poisson"}
UNUSED_COLUMN_NAMES = ("total", "ignore")


def get_column_role(name: str) -> str:
    """One of stat, stat const, uncor, uncor const, unused and correlated."""
    if "uncor" in name:
        return "uncor const" if "uncor const" in name or "uncor:A" in name else "uncor"
    if name in ("stat", "stat const", "stat:A"):
        return name.replace(":A", " const")
    return "unused" if name in UNUSED_COLUMN_NAMES else "correlated"


@dataclass(frozen=True)
class Systematic:
    """A reference to a correlated systematic: ``name[:X...][+|-]``."""

    name: str
    modifiers: tuple[str, ...]
    sign: str

    @classmethod
    def parse_name(cls, text: str, location: object) -> Systematic:
        sign = text[-1] if text.endswith(("+", "-")) else ""
        name, *suffixes = text.removesuffix(sign).split(":")
        modifiers = tuple(suffix[:1] for suffix in suffixes)
        if "O" in modifiers:
            raise InputError(
                f"{location}: {text!r} selects the offset method, which is not supported. Use :N."
            )
        if not name or not set(modifiers) <= set("MAPNCEDT"):
            raise InputError(
                f"{location}: {text!r} is not a name with modifiers out of :M :A :P :N :C :E :D :T."
            )
        return cls(name.strip(), modifiers, sign)

    def get_last_modifier(self, letters: str, default: str = "") -> str:
        return next((letter for letter in reversed(self.modifiers) if letter in letters), default)

    def get_scaling(self, default: str) -> str:
        return SCALING_MODIFIERS.get(self.get_last_modifier("MAP"), default)
