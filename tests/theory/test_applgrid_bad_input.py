"""Damaged APPLgrid files. `PDFREWEIGHT_FUZZ_CASES` is the number of cases of each fuzz test."""

import random
import struct

import numpy as np
import pytest
from applgrid_toys import (
    WEIGHTS,
    build_arrays,
    build_combinations,
    build_grid,
    build_reference,
    build_strings,
    build_subgrid,
    build_vector,
    build_weights,
    compress_zlib,
    write_grid,
)

import pdfreweight as pr
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.applgrid import read_applgrid, reader
from test_fuzz import CASE_COUNT, limit_resources

SUBGRID = "weight[alpha-0][000]"
DOUBLES = [0, -1, 1, 2, 3, 7, 0.5, 1e-320, 1e9, -1e9, 2**31, 1e308, -1e308, np.nan, np.inf]


def replace_in_subgrid(name, value):
    return {SUBGRID: build_subgrid([WEIGHTS]) | {name: value}}


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        (build_grid(name="vrapz"), "key grid/Tags: the channel set 'vrapz' is not supported"),
        (build_grid(name="lumi.dat"), "'lumi.dat' is defined in a separate file"),
        (build_grid(name="nlojet"), "it has 1 channels, but 'nlojet' has 7"),
        (build_grid(name="dis"), "'dis' is not supported for two hadrons"),
        (build_grid(name="a.config:b.config"), "2 channel sets for 1 orders"),
        (build_grid(name="a.config:b.config", orders=2), "key grid/CombinationsN: it is missing"),
        (build_grid(kind=3), "kind of calculation 3 is not supported"),
        (build_grid(kind=1), "4 subgrids for each bin, not 1"),
        (build_grid(name="mcfm-wp") | {"CKM": build_vector([1] * 8)}, "key grid/CKM: its 8 entries"),
        ({"State": build_vector([0, 0, 0, 0, 1e9])}, "1000000000 orders"),
        ({"State": build_strings("text")}, "its class is 'TFileString'"),
        ({"Tags": ("TFileString", build_strings("a", "b", "c")[1] + b"\0")}, "its content ends at byte"),
        ({"reference": build_reference([0, 1, 2])}, r"weight\[alpha-0\]\[001\]: it is missing"),
        ({"reference": build_reference([1, 1])}, "edges are not finite and increasing"),
        ({"CombineBins": build_vector([1e9])}, "merges 1000000000 bins into 1"),
        ({"Corrections": build_arrays([1, 2, 3])}, "correction 1 has 3 factors"),
        ({"Combinations": build_vector([1e9, 0, 1, 2, 0])}, "channel 1 of 1000000000 is incomplete"),
        ({"Combinations": build_combinations([[(9, 0)]])}, "unknown parton 9"),
        ({"Combinations": build_combinations([[(7, 1)]], 1)}, "both a photon and a W charge"),
        (replace_in_subgrid("Transform", build_strings("f9")), "the transform 'f9' is not supported"),
        (replace_in_subgrid("QTransform", build_strings("h2")), "the transform 'h2' is not supported"),
        (replace_in_subgrid("weight[0]", build_weights(WEIGHTS.T)), r"its shape is \[4, 3, 2\]"),
        (replace_in_subgrid("weight[0]", build_weights(WEIGHTS * np.nan)), "weights that are not finite"),
        (
            replace_in_subgrid("weight[0]", (*build_weights(WEIGHTS), 2**31 - 1)),
            "exceeds the limit of 256 MiB",
        ),
        (replace_in_subgrid("weight[0]", ("TH3D", bytes(10**6), 10**4)), "its declared 10000 bytes"),
        ({SUBGRID: build_subgrid([WEIGHTS], y1=[1, 2, np.nan])}, "nodes that are not positive and finite"),
    ],
)
def test_invalid_object_is_reported_with_its_key(objects, message, tmp_path):
    path = write_grid(tmp_path / "bad.root", build_grid() | objects)
    with limit_resources(), pytest.raises(pr.InputError, match=rf"bad\.root.*{message}"):
        pr.Grid(path)


def test_total_size_of_weights_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_BYTES", WEIGHTS.nbytes)
    with pytest.raises(pr.InputError, match=r"\[001\]: the weights exceed the limit"):
        pr.Grid(write_grid(tmp_path / "large.root", build_grid(edges=(0, 1, 2))))


def test_command_reports_truncated_and_other_root_files(tmp_path, command):
    content = (path := write_grid(tmp_path / "bad.root", build_grid())).read_bytes()
    path.write_bytes(content[:-10])
    assert f"truncated, with {len(content) - 10} of {len(content)} bytes" in command("info", path, status=2)
    path.write_bytes(content.replace(b"\4grid", b"\4tree"))
    assert "key grid: it is missing" in command("info", path, status=2)


def build_fuzz_seed():
    subgrid = build_subgrid([WEIGHTS, WEIGHTS], reweighted=1) | {"QTransform": build_strings("h0")}
    return build_grid(subgrid, orders=2, stored_count=2, corrected=1, normalised=0, events=5) | {
        "Combinations": build_combinations([[(2, -1), (4, -3)], [(0, 2)]], 1),
        "CKM": build_vector([0.5] * 9),
        "reference_internal": build_reference([0, 0.5, 1]),
        "CombineBins": build_vector([2]),
        "Corrections": build_arrays([1.1]),
        "CorrectionLabels": build_strings("hadronisation"),
    }


def mutate_binary(content, rng):
    offset = rng.randrange(len(content))
    match rng.randrange(8):
        case 0:
            return content[:offset] + content[offset + rng.choice([1, 8, len(content)]) :]
        case 1 | 2:
            replacement = rng.randbytes(1)
        case 3 | 4:
            replacement = struct.pack(">i", rng.choice([0, 1, -1, 255, 2**24, 2**31 - 1, -(2**31)]))
        case _:  # arrays of doubles end with the object
            offset, replacement = (
                max(offset - (offset - len(content)) % 8, 0),
                struct.pack(">d", rng.choice(DOUBLES)),
            )
    return content[:offset] + replacement + content[offset + len(replacement) :]


def write_mutated_grid(path, level, rng):
    directory = grid = build_fuzz_seed()
    if level == "file":
        content = write_grid(path, grid, rng.choice([bytes, compress_zlib])).read_bytes()
        path.unlink()
        path.write_bytes(mutate_binary(content, rng))
        return
    while isinstance(directory[name := rng.choice(list(directory))], dict):
        directory = directory[name]
    class_name, content = directory.pop(name)
    if rng.random() < 0.95:
        directory[name] = class_name, mutate_binary(content, rng)
    write_grid(path, grid)


@pytest.mark.parametrize("level", ["file", "object"])
def test_mutations_give_finite_subgrids_or_input_error(level, tmp_path):
    path, messages = tmp_path / "fuzz.root", []
    for case_index in range(CASE_COUNT):
        write_mutated_grid(path, level, random.Random(f"{level} {case_index}"))
        try:
            with limit_resources():
                operator = read_applgrid(path, TheoryOptions())
                subgrids = list(operator.iterate_subgrids(operator.orders, 2, 2))
        except pr.InputError as error:
            messages.append(str(error))
            continue
        assert (operator.bin_widths > 0).all(), case_index
        for subgrid in subgrids:
            arrays = subgrid.mu_f, subgrid.x1, subgrid.x2, subgrid.weights, subgrid.channel
            assert all(np.isfinite(array).all() for array in arrays), case_index
    assert 0 < len(messages) < CASE_COUNT
    assert [message for message in messages if "\n" in message or not message.startswith(str(path))] == []
