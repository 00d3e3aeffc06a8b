"""Seeded fuzzing of every input format. `PDFREWEIGHT_FUZZ_CASES` is the number of cases per format."""

import io
import json
import os
import random
import re
import resource
import signal
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import pdfreweight as pr
from conftest import ROOT
from fuzz_seeds import CARD, EPUMP, HEPDATA, SEEDS, XFITTER, encode_npy, encode_zip
from pdfreweight.cli import main
from pdfreweight.formats.epump.pds import read_grids
from pdfreweight.formats.yaml_file import parse_yaml

CASE_COUNT = int(os.environ.get("PDFREWEIGHT_FUZZ_CASES", 100))
MAX_CPU_SECONDS, MAX_BYTES = 5, 2**30
MUTATION_TOKENS = [
    *b"0 -1 1 2 1e308 -1e308 1e99 1e-99 1e-320 1e999 nan NaN inf 999999999 99999999999999999999 1_0".split(),
    *b"null true [] {} [[1]] [1] {a:1} *a &a << --- ../a / ~nobody - -- --help % # ! * , ; : = ' \"".split(),
    *(b"", b" ", b"\t", b"\n", b"\r", b"\0", b"\xff", b"9" * 400, b"9" * 5000, b"[" * 2000),
    *(rb'"\0"', rb'"\u0000"', rb'"\ud800"', b'""', b"{a: b}", *map(str.encode, "\ufeff\u2028\xb2\u0663")),
]


def mutate_bytes(text, rng):
    offset = rng.randrange(len(text) + 1)
    tokens = list(re.finditer(rb"[\w.+-]+" if rng.random() < 0.7 else rb"\"[^\"]*\"|\[.*?\]|{.*?}|\S+", text))
    lines = list(re.finditer(rb".*\n", text))
    token, line = (rng.choice(matches).span() if matches else (offset, offset) for matches in (tokens, lines))
    (start, end), replacement = rng.choice(
        [
            ((offset, len(text)), b""),
            ((offset, offset + rng.randint(1, 8)), b""),
            ((offset, offset + 1), rng.randbytes(1)),
            ((offset, offset), rng.choice(MUTATION_TOKENS)),
            (line, b""),
            (line, 2 * text[slice(*line)]),
            (token, rng.choice(tokens)[0] if tokens else b""),
            *[(token, rng.choice(MUTATION_TOKENS))] * 5,
        ]
    )
    return text[:start] + replacement + text[end:]


def has_valid_numbers(value, name=""):
    """Return whether all numbers are finite. `uncorrelated` may be infinite, and `bins` is not checked."""
    if isinstance(value, np.ndarray | float):
        value = np.asarray(value)
        return value.dtype.kind != "f" or np.all(
            ~np.isnan(value) if name == "uncorrelated" else np.isfinite(value)
        )
    if isinstance(value, list | tuple):
        return all(map(has_valid_numbers, value))
    fields = vars(value) if hasattr(value, "__dataclass_fields__") else {}
    return all(has_valid_numbers(part, key) for key, part in fields.items() if key != "bins")


@contextmanager
def limit_resources():
    """Limit the address space and the CPU time, which unlike wall time is independent of system load."""
    limits, statm_path = resource.getrlimit(resource.RLIMIT_AS), Path("/proc/self/statm")
    if statm_path.exists() and limits[0] == resource.RLIM_INFINITY:
        used_bytes = int(statm_path.read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used_bytes + MAX_BYTES, limits[1]))
    previous_handler = signal.signal(
        signal.SIGPROF, lambda *_: pytest.fail(f"CPU time exceeded {MAX_CPU_SECONDS} s")
    )
    signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous_handler)
        resource.setrlimit(resource.RLIMIT_AS, limits)


@pytest.fixture(autouse=True)
def _change_to_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def encode_content(content):
    return content.encode() if isinstance(content, str) else content


def read_seed(format_name, replaced_files):
    files, reader = SEEDS[format_name]
    for name, content in (files | replaced_files).items():
        Path(name).unlink(missing_ok=True)  # some file systems flush a file that is rewritten in place
        Path(name).write_bytes(encode_content(content))
    with limit_resources():
        return reader(next(iter(files)))


@pytest.mark.parametrize("format_name", SEEDS)
def test_mutations_give_finite_values_or_input_error(format_name):
    assert has_valid_numbers(read_seed(format_name, {}))
    failures, rejected_count = {}, 0
    for case_index in range(CASE_COUNT):
        rng = random.Random(f"{format_name} {case_index}")
        name, text = rng.choice(list(SEEDS[format_name][0].items()))
        for _ in range(rng.choice([1, 1, 2, 4])):
            text = mutate_bytes(encode_content(text), rng)
        try:
            assert has_valid_numbers(read_seed(format_name, {name: text})), "not finite"
        except pr.InputError:
            rejected_count += 1
        except (Exception, SystemExit, pytest.fail.Exception) as error:
            frame = pytest.ExceptionInfo.from_current().traceback[-1]
            failures.setdefault(
                (frame.path, frame.lineno), f"case {case_index}, {frame}{error!r:.200}\n{text!r:.700}"
            )
    print(f"{format_name}: {CASE_COUNT} cases, {rejected_count} rejected")
    assert not failures, "\n\n".join(failures.values())
    assert rejected_count > 0


def test_mutated_result_gives_report_or_input_error(capsys, monkeypatch):
    """Any exception fails the test. The figures are laid out, but not rendered."""
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)
    seeds, statuses = sorted((ROOT / "tests/released").glob("*/*.json")), []
    for case_index in range(CASE_COUNT // 5):
        rng = random.Random(case_index)
        Path("result.json").write_bytes(mutate_bytes(rng.choice(seeds).read_bytes(), rng))
        with limit_resources():
            statuses.append(main(["report", "."]))
        assert capsys.readouterr().err.count("\n") == (statuses[-1] != 0)
    print(f"report: {len(statuses)} cases, {statuses.count(2)} rejected")
    assert {*statuses} == {0, 2}


def build_truncated_npy(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    return stream.getvalue() + bytes(32)


def build_alias_chain(first, template, length):
    """Return YAML in which each of `length` anchors contains aliases of the previous anchor."""
    return f"a0: &a0 {first}\n" + "".join(
        f"a{i + 1}: &a{i + 1} {template.format(f'*a{i}')}\n" for i in range(length)
    )


OVERSIZED_INPUTS = {
    "npy": ("npy", build_truncated_npy((15000, 15000)), "too short"),
    "npz": ("npz", encode_zip({"values.npy": build_truncated_npy((2 * 10**8,))}), "too short"),
    "xfitter rows": ("xfitter_data", XFITTER.replace("NData = 2", "NData = 999999999"), "999999999 rows"),
    "xfitter repeats": ("xfitter_data", XFITTER.replace("4*", "999999999*"), "more than 100,000"),
    "xfitter index": ("xfitter_data", XFITTER.replace("(3)", "(999999999)"), "more than 100,000"),
    "xfitter scale": ("xfitter_data", XFITTER.replace("(3) = 1.5", "(3) = 1e308"), "exceed 1e100"),
    "epump sources": ("epump_sources", EPUMP.replace("1 1 2", "999999999 1 2"), "columns"),
    "aliases of lists": (
        "hepdata_yaml",
        build_alias_chain("x", "[{0}, {0}, {0}, {0}]", 30) + HEPDATA,
        "aliases",
    ),
    "merged aliases": ("card", build_alias_chain("{a: b}", "{{<<: [{0}, {0}, {0}]}}", 30), "aliases"),
    "aliases of long text": (
        "card",
        build_alias_chain("x" * 50_000, "[" + "{0}, " * 10_000 + "]", 1),
        "aliases",
    ),
    "aliases nested deeply": ("nnpdf", build_alias_chain("x", "[" * 45 + "{0}" + "]" * 45, 30), "aliases"),
    "nesting": ("card", "[" * 100_000, "nesting"),
}


@pytest.mark.parametrize("case", OVERSIZED_INPUTS)
def test_oversized_input_is_rejected_before_allocation(case):
    format_name, content, message = OVERSIZED_INPUTS[case]
    read_seed(format_name, {})  # exclude lazy imports from the measurement
    tracemalloc.start()
    try:
        with pytest.raises(pr.InputError, match=message):
            read_seed(format_name, {next(iter(SEEDS[format_name][0])): content})
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


def test_yaml_merge_of_many_mappings_takes_linear_time():
    layers = ", ".join(f"{{k{i}: {i}, first: {i}}}" for i in range(50_000))
    with limit_resources():
        (merged,) = parse_yaml(f"{{<<: [{layers}], k7: own}}", "")
    assert (len(merged), merged["first"], merged["k7"], merged["k8"]) == (50_001, "0", "own", "8")


def test_readers_do_not_execute_embedded_code():
    class Marker:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    pickled = encode_npy(np.array([Marker()]))
    tagged = HEPDATA.replace("value: 20", "value: !!python/object/apply:os.mkdir [ran]")
    for format_name, content in [
        ("npy", pickled),
        ("npz", encode_zip({"values.npy": pickled})),
        ("hepdata_yaml", tagged),
    ]:
        with pytest.raises(pr.InputError):
            read_seed(format_name, {next(iter(SEEDS[format_name][0])): content})
    read_seed("table", {}), read_seed("predictions", {})
    with pytest.raises(pr.InputError, match="not allowed"):
        pr.read_dataset("a.csv", "a.txt", cuts="__import__('os').mkdir('ran')")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("old", "replacement", "message"),
    [
        ("overwrite: true", "name: ../up", "cannot name a set"),
        ("overwrite: true", "name: ..", "cannot name a set"),
        ("overwrite: true", r'name: "..\0"', "null character"),
        ("data.csv", r'"\0"', "null character"),
        ("sets/Toy", "x" * 400, "cannot find"),
    ],
    ids=lambda text: text[:20],
)
def test_card_rejects_invalid_names_and_paths(command, old, replacement, message):
    Path("card.yaml").write_text(CARD.replace(old, replacement))
    assert message in command("run", "card.yaml", "--out", "out", status=2)
    assert os.listdir() == ["card.yaml"]


def test_nnpdf_rejects_overflowing_relative_uncertainty():
    with pytest.raises(pr.InputError, match="no relative size"):
        read_seed("nnpdf", {"data.yaml": "data_central: [1e-320, 20]"})


def test_pds_reader_rejects_overlong_file_stem():
    with pytest.raises(pr.InputError, match="too long"):
        read_grids(Path("x" * 400), 3)


@pytest.mark.parametrize(
    "change",
    [{"inputs": 1}, {"inputs": {"pdf": {"name": "A"}}}, {"summary": {}}, {"w": [np.nan]}, {"w": [[1], []]}],
)
def test_load_rejects_corrupt_result(change):
    record = json.loads(SEEDS["result"][0]["result.json"])
    Path("result.json").write_text(json.dumps(record | change))
    with pytest.raises(pr.InputError, match="damaged"):
        _ = pr.load("result.json").w


@pytest.mark.parametrize(("row", "column"), [(0, 199), (63, 64), (130, 70), (199, 198)])
def test_covariance_asymmetry_is_detected_in_every_block_despite_overflow(row, column):
    matrix = np.eye(200)
    matrix[row, column], matrix[column, row] = 1e308, -1e308
    with pytest.raises(pr.InputError, match=f"row {min(row, column) + 1}, column {max(row, column) + 1} "):
        read_seed("npy", {"a.npy": encode_npy(matrix)})
