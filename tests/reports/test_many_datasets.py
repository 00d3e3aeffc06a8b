"""The summary and the page of a result with many data sets."""

import json

import pytest

import pdfreweight as pr
from pdfreweight.reports import page

DATASET_COUNT = 113
COMMON_NOTE = "kinematic cuts are not applied"


def build_dataset(index):
    """The chi2 increases with `index`. The name has a colon, as the prefix of a note does."""
    notes = [COMMON_NOTE, f"variant: none (available: v{index})", *["a rare note"] * (index == 57)]
    return pr.Dataset(
        [10 + index / 50], [[10], [10.01], [9.99]], uncorrelated=1, name=f"set: {index}", notes=notes
    )


@pytest.fixture(scope="module")
def result():
    return pr.profile(pr.Prior(1, 1), [*map(build_dataset, range(DATASET_COUNT))])


@pytest.mark.parametrize("method_name", ["__repr__", "_repr_html_"])
def test_summary_ranks_datasets_and_groups_notes(result, method_name):
    text = getattr(result, method_name)()
    assert len(text.splitlines()) <= 40
    assert text.index("set: 112") < text.index("set: 105") < text.index("105 more data sets")
    assert "set: 104" not in text
    assert text.count(COMMON_NOTE) == 1
    assert f"all 113 data sets: {COMMON_NOTE}" in text
    assert "similar for 112 other data sets" in text
    assert "set: 57: a rare note" in text


def test_stored_result_has_every_row_and_note(result, tmp_path):
    result.save(tmp_path)
    record = json.loads((tmp_path / "result.json").read_text())
    assert sum(label.startswith("  set: ") for label, _ in record["summary"]["rows"]) == DATASET_COUNT
    assert sum(note.startswith("set: ") for note in record["verdict"]["notes"]) == 2 * DATASET_COUNT + 1
    assert repr(pr.load(tmp_path)) == repr(result)


def test_summary_of_few_datasets_has_every_distinct_note():
    text = repr(pr.profile(pr.Prior(1, 1), [*map(build_dataset, range(12))]))
    assert all(f"set: {index}: variant: none (available: v{index})" in text for index in range(12))


def test_page_has_each_note_once(result, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "list_figures", lambda *_: [])
    pr.write_report(result, tmp_path)
    html = (tmp_path / "report.html").read_text()
    assert html.count(COMMON_NOTE) == 1
    assert "<summary>113 data sets</summary>" in html
