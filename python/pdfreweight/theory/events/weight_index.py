"""The weights of a file, indexed by LHAPDF id and by scale factors."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from pdfreweight._text import format_list
from pdfreweight.theory.events.weight_names import CENTRAL_SCALES, ScaleFactors, WeightLabel

type BeamIds = tuple[int, int]


class WeightIndex:
    """Weights are identified by their index in `labels`. Of two with the same label, the first is used.

    `generator_ids` are the LHAPDF ids with which the events were generated, if the header states them.
    """

    def __init__(self, labels: Sequence[WeightLabel], generator_ids: Iterable[int] = ()) -> None:
        self.labels = labels
        self.indices: dict[WeightLabel, int] = {}
        for index, label in enumerate(labels):
            self.indices.setdefault(label, index)
        self.nominal_index = self.indices.get(WeightLabel())
        self.scale_labels = [
            label for label in self.indices if label.scales != CENTRAL_SCALES and not label.qualifier
        ]
        # Generators vary the scales with the nominal PDF.
        scale_ids = (pdf_id for label in self.scale_labels for pdf_id in label.pdf_ids or ())
        self.nominal_ids = {pdf_id for pdf_id in (*generator_ids, *scale_ids) if pdf_id > 0}
        self.labels_by_id = _index_pdf_labels(
            label for label in self.indices if label.scales == CENTRAL_SCALES
        )

    def list_id_ranges(self, max_gap: int = 0) -> list[range]:
        """The maximal ranges of LHAPDF ids in which at most `max_gap` consecutive ones are absent."""
        ranges: list[range] = []
        for pdf_id in sorted(self.labels_by_id):
            first_id = ranges.pop().start if ranges and pdf_id - ranges[-1].stop <= max_gap else pdf_id
            ranges.append(range(first_id, pdf_id + 1))
        return ranges

    def describe_ids(self) -> str:
        return format_list(map(format_id_range, self.list_id_ranges()), 10)

    def list_scale_factors(self) -> list[ScaleFactors]:
        return sorted({label.scales for label in self.scale_labels})


def format_id_range(ids: range) -> str:
    return f"{ids[0]} to {ids[-1]}" if ids[-1] > ids[0] else str(ids[0])


def _index_pdf_labels(labels: Iterable[WeightLabel]) -> dict[int, list[WeightLabel]]:
    """The labels of each id.

    A qualifier is either another variation of ids that also occur without it (DYN_SCALE, ME_ONLY), which is
    skipped, or common to a series of its own, such as the name of its set.
    """
    beam_ids: dict[str, list[BeamIds]] = defaultdict(list)
    for label in labels:
        if label.pdf_ids:
            beam_ids[label.qualifier].append(label.pdf_ids)
    labels_by_id: dict[int, list[WeightLabel]] = {}
    for qualifier in sorted(beam_ids, key=len):
        pairs_by_id = _index_by_varied_id(beam_ids[qualifier])
        error_ids = sorted(pairs_by_id)[1:]
        if not qualifier or (error_ids and labels_by_id.keys().isdisjoint(error_ids)):
            for pdf_id, pairs in pairs_by_id.items():
                labels_by_id.setdefault(
                    pdf_id, [WeightLabel(CENTRAL_SCALES, ids, qualifier) for ids in pairs]
                )
    return labels_by_id


def _index_by_varied_id(pairs: Sequence[BeamIds]) -> dict[int, list[BeamIds]]:
    """A weight varies both beams alike or, failing that, one beam while the other's id recurs."""
    one_beam_pairs: dict[int, list[BeamIds]] = defaultdict(list)
    for fixed_beam in (0, 1):
        id_counts = Counter(pair[fixed_beam] for pair in pairs)
        for pair in pairs:
            if id_counts[pair[fixed_beam]] > 1:
                one_beam_pairs[pair[1 - fixed_beam]].append(pair)
    return one_beam_pairs | {pair[0]: [pair] for pair in pairs if pair[0] == pair[1]}
