"""The parts of the name of a correlated systematic."""

import re

from pdfreweight.model.label_tokens import split_label


def split_tag(name: str) -> tuple[str, str]:
    """The label and the tag of LABEL@TAG. The tag is empty for any other name."""
    label, _, tag = name.rpartition("@")
    return (label, tag) if label and re.fullmatch("[0-9a-f]{6}", tag) else (name, "")


def is_luminosity(label: str) -> bool:
    return set(split_label(label)) - {"sys", "err", "int", "integrated", "overall", "cor"} == {"lumi"}
