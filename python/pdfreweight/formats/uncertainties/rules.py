"""The rules of the option `systematics`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from pdfreweight._text import format_list
from pdfreweight.errors import InputError
from pdfreweight.formats.uncertainties.labels import (
    CORRELATED,
    IGNORE,
    MULTIPLICATIVE,
    UNCORRELATED,
    parse_label,
)
from pdfreweight.formats.uncertainties.side_names import list_side_readings
from pdfreweight.formats.uncertainties.units import ABSOLUTE, RELATIVE_SCALES

PAIR, SEPARATE = "pair", "separate"


class Rule(NamedTuple):
    """The settings that the option `systematics` gives to one label."""

    treatment: str | None = None
    is_wildcard: bool = False  # whether `treatment` comes from a pattern that is not the label itself
    shared_name: str | None = None  # identifies the systematic across data sets
    unit: str | None = None  # of numbers without a percent sign
    pairing: str | None = None  # `PAIR` or `SEPARATE`

    @property
    def is_explicit(self) -> bool:
        """Whether the user has named this label as an uncertainty to use or to ignore."""
        return self.shared_name is not None or (self.treatment is not None and not self.is_wildcard)


def parse_rules(systematics: Sequence[str], labels: Sequence[str]) -> tuple[dict[str, Rule], str | None]:
    """The rule for each label, and the treatment of unclassified labels. Later entries take precedence."""
    rules, fallback = dict.fromkeys(labels, Rule()), None
    for entry in systematics:
        pattern, equals, value = (part.strip() for part in entry.rpartition("="))
        keyword, pattern = value.lower(), pattern.lower()
        if not equals and keyword in (CORRELATED, UNCORRELATED, MULTIPLICATIVE):
            fallback = keyword
            continue
        if not equals or (setting := _parse_setting(keyword, value)) is None:
            raise InputError(
                f"`systematics` {entry!r} is not a valid rule. Give correlated, uncorrelated, or PATTERN= "
                "with correlated, uncorrelated, multiplicative, ignore, matrix, shared:NAME, pair, separate, "
                "percent, permille, fraction or absolute."
            )
        aliases = {label: _list_aliases(label) for label in rules}
        matches = [
            label
            for label, names in aliases.items()
            if pattern in names or any(fnmatchcase(name, pattern) for name in names)
        ]
        # 'stat' selects only 'stat' if the table also has 'stat [%]'.
        matches = [label for label in matches if label.lower() == pattern] or matches
        if not matches:
            raise InputError(
                f"`systematics` {entry!r} matches no label. Choose among: {format_list(labels) or 'none'}."
            )
        for label in matches:
            is_wildcard = (
                pattern not in aliases[label] if "treatment" in setting else rules[label].is_wildcard
            )
            rules[label] = rules[label]._replace(is_wildcard=is_wildcard, **setting)
    return rules, fallback


def _parse_setting(keyword: str, value: str) -> dict[str, Any] | None:
    prefix, colon, argument = keyword.partition(":")
    is_matrix = prefix == "matrix" and (not colon or (argument.isdecimal() and argument[0] != "0"))
    if is_matrix or keyword in (CORRELATED, UNCORRELATED, MULTIPLICATIVE, IGNORE):
        return {"treatment": keyword}
    if keyword == ABSOLUTE or keyword in RELATIVE_SCALES:
        return {"unit": keyword}
    if keyword in (PAIR, SEPARATE):
        return {"pairing": keyword}
    return {"shared_name": value.partition(":")[2].strip()} if prefix == "shared" and argument else None


def _list_aliases(label: str) -> set[str]:
    """`label` with and without its unit and the prefix 'sys,', and the name of a pair that it may be in."""
    name = parse_label(label).name
    names = [label, name, *(side.stem for side in list_side_readings(name) if side.is_explicit)]
    return {alias for name in map(str.lower, names) for alias in (name, name.removeprefix("sys,"))}
