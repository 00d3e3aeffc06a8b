"""The verdict and summary of a result, as text and as HTML for notebooks."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pdfreweight._text import format_count, sanitize_text

MAX_LISTED_DATASETS = 12  # a summary of more is abridged
MAX_RANKED_DATASETS = 8
MAX_LISTED_NOTES = 8
MAX_NAMED_SOURCES = 3  # of a group of messages
_MAX_COMMON_LABEL_WIDTH = 28
_MAX_KEY_LENGTH = 1000
_DETAIL_PATTERN = r"\([^()]*\)|(?<!\w)'[^']*'|(?<!\S)\S*(?:\d|\.\w)\S*"

# In the order of the core's enum `Trust`.
TRUST_COLOURS = {"reliable": "#b8e0c8", "caution": "#ffe9a8", "unreliable": "#f5b7a8", "unusable": "#f5b7a8"}


# For each figure of a verdict: its label in a summary, and the format of its value.
VERDICT_FIGURES = {
    "chi2_p_value": ("input", "p = {:.2g} for chi2, with the PDF uncertainty included"),
    "penalty_p_value": ("agreement", "p = {:.2g} for the penalty"),
    "approximation_gap": ("approximation", "gap of {:.2f} of the new uncertainties"),
    "curvature_error": ("curvature", "error of {:.2f} of the new uncertainties, from the steps dz"),
    "coverage_pull": ("coverage", "rms pull of {:.2f} for replicas that are left out"),
}


class Caution(str):
    """A finding outside the core that becomes a reason of the verdict, instead of a note."""


class Verdict(NamedTuple):
    """A figure is None where it does not apply, or if a loaded result does not have it."""

    trust: str  # "reliable", "caution", "unreliable" or "unusable"
    reasons: list[str]  # why `trust` is not "reliable"
    notes: list[str]  # the conventions and approximations that were applied
    chi2_p_value: float | None = None  # of the total chi2, with the PDF covariance added to the data's
    penalty_p_value: float | None = None  # of the penalty, against its distribution for consistent data
    approximation_gap: float | None = None  # to the result of another approximation, in new uncertainties
    coverage_pull: float | None = None  # rms, with each replica in turn left out as the truth
    curvature_error: float | None = None  # from a non-quadratic original chi2, in new uncertainties


def format_figure_rows(verdict: Verdict) -> list[tuple[str, str]]:
    return [
        (label, template.format(value))
        for key, (label, template) in VERDICT_FIGURES.items()
        if (value := getattr(verdict, key)) is not None
    ]


class MessageGroup(NamedTuple):
    """A message that occurs for several data sets or runs."""

    text: str
    sources: list[str]  # their names; empty for a message about the whole run
    has_variants: bool = False  # whether `text` is an example of messages that differ in details

    def format_text(self, dataset_count: int) -> str:
        """For sources that are data sets, of `dataset_count` in all."""
        if not self.sources:
            return self.text
        count = len(self.sources)
        if self.has_variants and count > 1:
            return f"{self.sources[0]}: {self.text} (similar for {format_count(count - 1, 'other data set')})"
        if count <= MAX_NAMED_SOURCES:
            return f"{', '.join(self.sources)}: {self.text}"
        return f"{'all ' * (count == dataset_count)}{count:,} data sets: {self.text}"


def group_messages(
    messages: Iterable[tuple[str | None, str]], merge_similar: bool = False
) -> list[MessageGroup]:
    """Group pairs of a source and a text by text. Those without a source are first, then the most frequent.

    With `merge_similar`, texts may differ in numbers, file names, and quoted or parenthesised parts.
    """
    groups: dict[tuple[bool, str], tuple[dict[str, None], dict[str, None]]] = {}
    for source, text in messages:
        key = re.sub(_DETAIL_PATTERN, "", text[:_MAX_KEY_LENGTH]) if merge_similar and source else text
        texts, sources = groups.setdefault((source is None, key), ({}, {}))
        texts[text] = None
        if source is not None:
            sources[source] = None
    return sorted(
        (MessageGroup(next(iter(texts)), [*sources], len(texts) > 1) for texts, sources in groups.values()),
        key=lambda group: (bool(group.sources), -len(group.sources)),
    )


class Summary(NamedTuple):
    title: str
    rows: Sequence[tuple[str, str]]
    verdict: Verdict | None
    dataset_chi2: Sequence[tuple[str, float]] = ()  # the name of each data set, and its new chi2 per point

    def group_notes(self, merge_similar: bool = False) -> list[MessageGroup]:
        """A note about a data set starts with its name and a colon."""
        names = {name or "data" for name, _ in self.dataset_chi2}

        def split_name(note: str) -> tuple[str | None, str]:
            ends = [match.start() for match in re.finditer(": ", note) if note[: match.start()] in names]
            return (note[: ends[-1]], note[ends[-1] + 2 :]) if ends else (None, note)

        return group_messages(map(split_name, self.verdict.notes if self.verdict else ()), merge_similar)

    def list_notes(self) -> list[str]:
        """The grouped notes. Only those of more than MAX_LISTED_DATASETS data sets are abridged."""
        groups, dataset_count = self.group_notes(), len(self.dataset_chi2)
        if dataset_count <= MAX_LISTED_DATASETS or len(groups) <= MAX_LISTED_NOTES:
            return [group.format_text(dataset_count) for group in groups]
        groups = self.group_notes(merge_similar=True)
        max_count = MAX_LISTED_NOTES + sum(not group.sources for group in groups)
        notes = [group.format_text(dataset_count) for group in groups[:max_count]]
        remainder = f"and {len(groups) - max_count:,} more; " * (len(groups) > max_count)
        return [*notes, f"{remainder}verdict.notes in result.json has every note"]

    def _rank_dataset_rows(self) -> list[tuple[str, str]]:
        """`rows`; of many data sets, only those with the largest chi2 per point are kept."""
        labels = [f"  {label}" for label in get_dataset_labels(name for name, _ in self.dataset_chi2)]
        row_labels, count = [label for label, _ in self.rows], len(labels)
        start = (
            row_labels.index(labels[0]) if count > MAX_LISTED_DATASETS and labels[0] in row_labels else None
        )
        if start is None or row_labels[start : start + count] != labels:
            return [*self.rows]
        order = sorted(range(count), key=lambda index: -self.dataset_chi2[index][1])
        largest_omitted = self.dataset_chi2[order[MAX_RANKED_DATASETS]][1]
        return [
            *self.rows[:start],
            *(self.rows[start + index] for index in order[:MAX_RANKED_DATASETS]),
            (
                f"  {count - MAX_RANKED_DATASETS:,} more data sets",
                f"at most {largest_omitted:.2f} after; see result.json",
            ),
            *self.rows[start + count :],
        ]

    def _list_rows(self) -> list[tuple[str, str]]:
        rows = self._rank_dataset_rows()
        if self.verdict is None:
            return rows
        reasons = [("", f"- {reason}") for reason in self.verdict.reasons]
        notes = [("note", note) for note in self.list_notes()]
        return [*rows, ("verdict", self.verdict.trust), *reasons, *notes]

    def format_text(self) -> str:
        return f"{sanitize_text(self.title)}\n{format_rows(self._list_rows())}".rstrip("\n")

    def format_html(self) -> str:
        from html import escape

        lines = [f'<table><caption style="text-align:left"><b>{escape(self.title)}</b></caption>']
        for label, value in self._list_rows():
            style = "text-align:left"
            if label == "verdict" and value in TRUST_COLOURS:
                style += f";color:black;background:{TRUST_COLOURS[value]}"
            lines.append(
                f'<tr><th style="{style}">{escape(label)}</th><td style="{style}">{escape(value)}</td></tr>'
            )
        return "\n".join([*lines, "</table>"])


def format_rows(rows: Iterable[tuple[str, str]]) -> str:
    """Two wrapped columns. Indented labels, if one is long, are aligned separately from the others."""
    rows = [(sanitize_text(label), sanitize_text(value)) for label, value in rows]
    max_width = main_width = max((len(label) for label, _ in rows), default=0)
    if max_width > _MAX_COMMON_LABEL_WIDTH:
        main_width = max((len(label) for label, _ in rows if not label.startswith(" ")), default=0)
    lines = []
    for label, value in rows:
        label_width = max_width if label.startswith(" ") else main_width
        lines += textwrap.wrap(
            value,
            max(100, label_width + 60),
            initial_indent=f"  {label:{label_width}}  ",
            subsequent_indent=" " * (label_width + (6 if value.startswith("- ") else 4)),
            break_on_hyphens=False,
        )
    return "\n".join(lines)


def get_dataset_labels(names: Iterable[str]) -> list[str]:
    """The names of data sets, with their number in place of an empty name."""
    return [name or f"data set {number}" for number, name in enumerate(names, 1)]
