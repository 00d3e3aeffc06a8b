"""The cache of deep-inelastic weights, and the processes that fill it."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from dis_points import build_operator, build_row, convolve, predict_central
from numpy.testing import assert_allclose, assert_array_equal

import pdfreweight as pr
from conftest import require_library
from pdfreweight.execution import execution_context, limit_threads
from pdfreweight.theory.dis import cache, weights, worker_pool
from pdfreweight.theory.dis.settings import read_settings

require_library("yadism")

ROWS = [build_row("CC nu", x, 100) for x in np.linspace(0.1, 0.5, 20)]
# It has no `__main__` guard.
SCRIPT = f"""
import sys
sys.path.append({str(Path(__file__).parent)!r})
import pdfreweight as pr
from dis_points import build_row, predict_central
values = predict_central(pr.PDFSet("CT18NNLO"), [build_row("CC nu", 0.1, 100)], order=0, observable="f2")
print(values[0], "yadism" in sys.modules, "pdfreweight.theory.dis.worker_pool" in sys.modules)
"""


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "pdfreweight" / "dis"


@pytest.fixture(scope="module")
def pdf(real_sets):
    return pr.PDFSet("CT18NNLO")


def predict_f2(pdf, rows=ROWS, **fields):
    return predict_central(pdf, rows, order=0, observable="f2", **fields)


def test_script_prints_nothing_else_and_a_hit_does_not_start_yadism(real_sets, tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    miss, hit = (subprocess.run([sys.executable, script], capture_output=True, text=True) for _ in range(2))
    value = float(miss.stdout.split()[0])
    assert (miss.stdout, miss.stderr) == (f"{value} False True\n", "")
    assert (hit.stdout, hit.stderr) == (f"{value} False False\n", "")


def test_result_survives_a_damaged_or_unwritable_cache(pdf, cache_directory, monkeypatch):
    fractions = []
    monkeypatch.setattr(execution_context, "progress", lambda stage, value: fractions.append((stage, value)))
    with limit_threads(2):
        expected = predict_f2(pdf)
    assert [value for stage, value in fractions if "deep-inelastic" in stage] == [i / 20 for i in range(21)]
    (entry,) = cache_directory.iterdir()
    content = entry.read_bytes()
    entry.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    with limit_threads(1):
        assert_array_equal(predict_f2(pdf), expected)
        assert entry.read_bytes() == content

        # Other targets, leptons, sets and orders of the rows use the same entry.
        rows = [row | {"process": "CC e-"} for row in reversed(ROWS)]
        predict_f2(pr.PDFSet("CT14nlo"), rows, target=(1, 2))
        assert list(cache_directory.iterdir()) == [entry]

        shutil.rmtree(cache_directory)
        cache_directory.touch()
        assert_array_equal(predict_f2(pdf), expected)


@pytest.fixture
def computed_points(monkeypatch):
    """The (x, Q2) of each request that a worker receives."""
    points, send_request = [], worker_pool._Worker.send_request

    def record_request(worker, request):
        points.append((request.x, request.q2))
        return send_request(worker, request)

    monkeypatch.setattr(worker_pool._Worker, "send_request", record_request)
    return points


def test_other_cuts_compute_only_new_points_and_give_the_same_values(pdf, cache_directory, computed_points):
    def predict_varied(x_values):
        computed_points.clear()
        operator = build_operator(pdf, [build_row("CC nu", x, 100) for x in x_values], observable="xf3")
        return convolve(operator, pdf, xi_f=2).values

    first = predict_varied([0.3, 0.6])
    extended = predict_varied([0.1, 0.3])
    assert computed_points == [(0.1, 100)]
    assert_allclose(predict_varied([0.1, 0.6]), np.column_stack([extended[:, 0], first[:, 1]]), rtol=1e-13)
    assert computed_points == []

    shutil.rmtree(cache_directory)
    assert_allclose(predict_varied([0.1, 0.3]), extended, rtol=1e-12)
    assert_allclose(predict_varied([0.3]), first[:, :1], rtol=1e-12)
    assert computed_points == []


def test_rows_of_a_damaged_entry_are_not_reused(pdf, cache_directory, computed_points):
    expected = predict_f2(pdf, ROWS[:2])
    (entry,) = cache_directory.iterdir()
    entry.write_bytes(entry.read_bytes()[:-1])
    assert_allclose(predict_f2(pdf, ROWS[:1]), expected[:1], rtol=1e-12)
    assert len(computed_points) == 3


def test_table_without_weights_is_stored(pdf, computed_points):
    for rows in ROWS[:2], ROWS[:2], ROWS[:1]:
        assert not predict_central(pdf, rows, order=0, observable="fl").any()
    assert len(computed_points) == 2


@pytest.mark.parametrize("size", [0, 3, 12, 14, 27, 35])
def test_truncated_entry_is_a_miss(cache_directory, size):
    cache.write_entry("key", [b"first", b"another"])
    assert cache.read_entry("key", 2) == [b"first", b"another"]
    (cache_directory / "key").write_bytes((cache_directory / "key").read_bytes()[:size])
    assert cache.read_entry("key", 2) is None


def test_concurrent_writers_never_expose_a_partial_entry(cache_directory):
    def write_and_read(value):
        cache.write_entry("key", [bytes([value]) * 400_000])
        return np.ptp(np.frombuffer(cache.read_entry("key", 1)[0], np.uint8))

    with ThreadPoolExecutor(4) as executor:
        assert not any(executor.map(write_and_read, range(40)))
    assert [path.name for path in cache_directory.iterdir()] == ["key"]


def test_least_recently_used_entry_is_evicted(pdf, cache_directory, monkeypatch):
    predict_f2(pdf, ROWS[:1])
    (entry,) = cache_directory.iterdir()
    cache.write_entry("unused", [bytes(1000)])
    cache.write_entry("recent", [bytes(1000)])
    for time, name in enumerate([entry.name, "unused", "recent"]):
        os.utime(cache_directory / name, (time, time))
    predict_f2(pdf, ROWS[:1])
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", entry.stat().st_size + 2500)
    cache.write_entry("new", [bytes(1000)])
    cache.write_entry("oversized", [bytes(cache.MAX_CACHE_BYTES)])
    assert set(cache.list_keys("")) == {entry.name, "recent", "new"}


def test_concurrent_eviction_keeps_the_limit_and_the_content(cache_directory, monkeypatch):
    def write_and_read(value):
        cache.write_entry(str(value), [bytes([value]) * 1000])
        return cache.read_entry(str(value), 1) in (None, [bytes([value]) * 1000])

    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 10_000)
    with ThreadPoolExecutor(4) as executor:
        assert all(executor.map(write_and_read, range(100)))
    assert 0 < sum(path.stat().st_size for path in cache_directory.iterdir()) <= 10_000


def test_key_depends_on_every_input(pdf, monkeypatch):
    settings, kinematics = read_settings(pdf, "fonll", None), np.array([[0.1, 10]])
    table = weights.WeightTable(settings, "NC electron", "F2", "total", kinematics, False)
    changes = [
        {"settings": replace(settings, order=1)},
        {"settings": read_settings(pdf, "zero-mass", None)},
        {"settings": replace(settings, masses={4: 1.4, 5: 4.75})},
        {"settings": replace(settings, thresholds={4: 1.3, 5: 3})},
        {"process": "NC neutrino"},
        {"structure_function": "FL"},
        {"flavour": "charm"},
        {"kinematics": kinematics + np.array([1e-12, 0])},
        {"kinematics": kinematics + np.array([0, 1e-12])},
        {"has_logarithms": True},
    ]
    keys = {table.key, *(replace(table, **change).key for change in changes)}
    assert len(keys) == len(changes) + 1
    assert replace(table).key == table.key
    for change in changes:
        assert (replace(table, **change).key_prefix == table.key_prefix) == ("kinematics" in change)
    with monkeypatch.context() as patch:
        patch.setattr(weights, "_NODE_STEP", 0.2)
        assert replace(table).key not in keys
    versions = weights.read_library_versions() | {"yadism": "0"}
    monkeypatch.setattr(weights, "read_library_versions", lambda: versions)
    assert replace(table).key not in keys


def test_failure_of_yadism_is_one_error():
    request = worker_pool.Request("[{}, {}]", "F2_total", 0.1, 10, [21])
    with pytest.raises(pr.InputError, match="yadism failed for F2_total at x = 0.1, Q2 = 10.*KeyError"):
        list(worker_pool.iterate_responses([request]))


def test_weights_that_are_not_finite_are_rejected_and_not_stored(pdf, cache_directory, monkeypatch):
    monkeypatch.setattr(
        worker_pool, "iterate_responses", lambda requests: ([[(0, 0, 0), np.nan]] for _ in requests)
    )
    with pytest.raises(pr.InputError, match="F2 is not finite at x = 0.1, Q2 = 100"):
        predict_f2(pdf)
    assert not cache_directory.exists()


def test_missing_yadism_names_the_extra(monkeypatch):
    def raise_not_found(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", raise_not_found)
    with pytest.raises(pr.InputError, match=r"need yadism; run pip install '\.\[dis\]'"):
        weights.read_library_versions.__wrapped__()
