"""The words and signs that mark a label as one side of an asymmetric uncertainty."""

from functools import lru_cache
from typing import NamedTuple

from pdfreweight.model.label_tokens import iterate_words, make_word_set

EXPLICIT, ABBREVIATED, EDGE = "explicit", "abbreviated", "edge"
_SIDE_WORDS = {
    word: (family, is_upper)
    for family, upper_words, lower_words in (
        (EXPLICIT, "up upward upwards plus", "down dn dw dwn do downward downwards minus"),
        (ABBREVIATED, "u p pos positive inc increase", "d m n neg negative dec decrease"),
        (EDGE, "hi high higher upper max h", "lo low lower min l"),
    )
    for is_upper, words in ((True, upper_words), (False, lower_words))
    for word in words.split()
}
_JOINED_SUFFIXES = ("up", "down", "dn", "plus", "minus", "pos", "neg", "high", "low", "hi", "lo", "p", "m")
_CHARGED_PARTICLES = make_word_set("w e mu l tau pi k h")
_SIGNS = {
    "+": True,
    "-": False,
    "\N{MINUS SIGN}": False,
    "\N{UPWARDS ARROW}": True,
    "\N{DOWNWARDS ARROW}": False,
}
_SEPARATORS = " _-,.:^"
_MAX_NAME_LENGTH = 200  # each reading copies the name


class Side(NamedTuple):
    stem: str  # the label without the marker of the side
    family: str  # both sides of a pair have markers of one family
    is_upper: bool
    marker: str

    @property
    def is_explicit(self) -> bool:
        return self.family == EXPLICIT


@lru_cache(maxsize=4096)
def list_side_readings(name: str) -> tuple[Side, ...]:
    """Every way to read `name` as one side. A reading counts only if another label has the opposite one."""
    if len(name) > _MAX_NAME_LENGTH:
        return ()
    sides, previous_word = [], ""
    for word, end in iterate_words(name):
        marker = word if word in _SIDE_WORDS else _find_joined_suffix(word)
        if marker and not (word == "pileup" or (previous_word, word) == ("pile", "up")):
            family, is_upper = _SIDE_WORDS[marker]
            particle = word.removesuffix(marker) or previous_word
            is_charge = marker in ("plus", "minus") and particle in _CHARGED_PARTICLES
            stem = _remove_marker(name, end - len(marker), end)
            sides.append(Side(stem, ABBREVIATED if is_charge else family, is_upper, marker))
        elif prefix := next(filter(word.startswith, ("up", "down")), None):  # upjes
            start = end - len(word)
            sides.append(
                Side(_remove_marker(name, start, start + len(prefix)), ABBREVIATED, prefix == "up", prefix)
            )
        previous_word = word
    for sign, is_upper in _SIGNS.items():
        if (index := name.rfind(sign)) >= 0:
            words = [word for word, _ in iterate_words(name[:index])]
            family = ABBREVIATED if words and words[-1] in _CHARGED_PARTICLES else EXPLICIT
            sides.append(Side(_remove_marker(name, index, index + 1), family, is_upper, sign))
    return tuple(sides)


def _find_joined_suffix(word: str) -> str | None:
    return next(filter(word.endswith, _JOINED_SUFFIXES)) if word.endswith(_JOINED_SUFFIXES) else None


def _remove_marker(name: str, start: int, end: int) -> str:
    head, tail = name[:start].rstrip(_SEPARATORS), name[end:].lstrip(_SEPARATORS)
    if head.endswith(("(", "[", "{")) and tail.startswith((")", "]", "}")):
        head, tail = head[:-1].rstrip(_SEPARATORS), tail[1:]
    return f"{head}_{tail}" if head and tail[:1].isalnum() else head + tail
