"""The line parser, and corrupt fastNLO tables. `PDFREWEIGHT_FUZZ_CASES` is the number of cases per seed."""

import gzip
import random

import numpy as np
import pytest
from fastnlo_toys import Block, format_correction, format_data, format_table

import pdfreweight as pr
import toys
from pdfreweight import _core
from pdfreweight.theory.fastnlo import lines
from test_fuzz import CASE_COUNT, limit_resources, mutate_bytes

STATISTICS = (-2, 5, 5, 1, 9, 1, 1, 1, *[1, 1, 3] * 4)
FIXED = format_table(
    Block(layout=1),
    Block(3, layout=1, factors=(1, 2)),
    Block(4, layout=1, contribution_type=2),
    format_correction(1.1, 1.2),
    format_data(),
    normalisation=(2, 1, 2, 1, 2),
)
FLEXIBLE = format_table(
    *(Block(power, power + 2, 0, (2212,), [[(1, 0)]], statistics=STATISTICS) for power in (2, 3)),
    version=25000,
    notes=[1, 0, 1, 1, "errors", 1, 0.1],
)


@pytest.fixture(scope="module")
def pdf(tmp_path_factory):
    return pr.PDFSet(toys.write_set(tmp_path_factory.mktemp("sets") / "Toy"))


def replace_line(text, line_number, replacement):
    items = text.split(b"\n")
    items[line_number - 1] = replacement
    return b"\n".join(items)


def test_parser_gives_nan_for_lines_that_are_not_one_number():
    text = b"0\n -1.5e-30\t\r\n\n1 2\nnan\n1e999\n7 TeV\n1\x002\n+.5D1\n0.25"
    values, offsets = _core.parse_number_lines(text)
    np.testing.assert_array_equal(values, [0, -1.5e-30, *[np.nan] * 6, 5])
    assert offsets.tolist() == [0, *(index + 1 for index, byte in enumerate(text) if byte == ord("\n"))]


def test_result_is_independent_of_chunk_size(pdf, tmp_path, monkeypatch):
    for name in ("a.tab", "b.tab"):
        (tmp_path / name).write_bytes(FIXED)
    expected = pr.predict(pdf, tmp_path / "a.tab", extrapolate=True)
    monkeypatch.setattr(lines, "_CHUNK_SIZE", 23)
    np.testing.assert_array_equal(pr.predict(pdf, tmp_path / "b.tab", extrapolate=True), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FIXED[:900], "the file ends before the weights"),
        (FIXED[:-3], "expected 1234567890 at the end of the table, found '12345678'"),
        (FIXED * 2, "text follows the end of the table"),
        (
            replace_line(FIXED, 18, b"1e15"),
            r"line 18: expected the number of bins \(an integer from 1 to 10000",
        ),
        (replace_line(FIXED, 100, b"nan"), "line 100: expected the weights, found no finite number"),
        (replace_line(FIXED, 3, b"x" * 2**20), "line 3: the line exceeds"),
        (FIXED.replace(b"\n0.02\n", b"\n1.02\n"), r"expected an x in \(0, 1\], found 1.02"),
        (FLEXIBLE.replace(b"\n2\n3\n2\n3\n0.", b"\n2\n3\n2\n4\n0."), "expected the number of scale nodes"),
    ],
    ids=range(8),
)
def test_corrupt_table_is_rejected_with_line_number(tmp_path, text, message):
    (tmp_path / "a.tab").write_bytes(text)
    with pytest.raises(pr.InputError, match=message) as error_info:
        pr.Grid(tmp_path / "a.tab")
    assert "a.tab, line " in str(error_info.value)


def test_checksum_of_compressed_table_is_verified(tmp_path):
    text = FIXED.replace(b"A toy table", b"x" * 200_000)
    (tmp_path / "a.tab.gz").write_bytes(gzip.compress(text, 0).replace(b"\n7000\n", b"\n8000\n"))
    with pytest.raises(pr.InputError, match="cannot be decompressed"):
        pr.Grid(tmp_path / "a.tab.gz")


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_ARRAY_SIZE", 20), ("MAX_LINE_COUNT", 100), ("MAX_BYTES", 500)]
)
def test_size_limits_are_enforced(tmp_path, monkeypatch, limit, value):
    (tmp_path / "a.tab.gz").write_bytes(gzip.compress(FIXED))
    monkeypatch.setattr(lines, "_CHUNK_SIZE", 64)
    monkeypatch.setattr(lines, limit, value)
    with pytest.raises(pr.InputError, match="the limit is 20|more than 2 GiB"):
        pr.Grid(tmp_path / "a.tab.gz")


@pytest.mark.parametrize(
    ("name", "seed", "options"),
    [
        ("fixed.tab", FIXED, {"xi_r": 2}),
        ("options.tab", FIXED, {"threshold": True, "corrections": "on", "normalise": True}),
        ("flexible.tab", FLEXIBLE, {"xi_f": 2}),
        ("flexible.tab.gz", gzip.compress(FLEXIBLE, mtime=0), {}),
    ],
    ids=["fixed", "options", "flexible", "gzip"],
)
def test_mutated_table_gives_finite_values_or_input_error(pdf, tmp_path, name, seed, options):
    (path := tmp_path / name).write_bytes(seed)
    assert pr.predict(pdf, path, extrapolate=True, **options).all()
    for case in range(CASE_COUNT):
        rng = random.Random(f"{name} {case}")
        text = mutate_bytes(seed, rng)
        path.write_bytes(mutate_bytes(text, rng) if rng.random() < 0.3 else text)
        with limit_resources():
            try:
                values = pr.predict(pdf, path, extrapolate=True, **options)
            except pr.InputError:
                continue
        assert np.isfinite(values).all(), case
