"""The option `quantity`, and functions of the new members, against LHAPDF with the written set."""

import csv
import json
import pickle
import shutil

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from conftest import require_pineappl
from pdfreweight.options.figures import ONE_SIGMA, FigureOptions
from pdfreweight.pipeline.quantities import add_quantities
from pdfreweight.reports.quantity_table import list_quantity_tables
from pdfreweight.results.comparison import Run

RATIO = "d/u(x=0.2, Q=20)"


def run_toy(directory, info=None, member_count=5, **options):
    """Fit two values of the down quark, and write to `directory`/out."""
    toys.write_set(directory / "Toy", member_count, info)
    predictions = pr.PDFSet(directory / "Toy").xf(1, [0.1, 0.3], 20)
    np.savetxt(directory / "theory.csv", predictions.T, delimiter=",")
    rows = "".join(f"{1.05 * value},{0.1 * value}\n" for value in predictions[0])
    (directory / "data.csv").write_text("value,stat\n" + rows)
    datasets = [{"data": directory / "data.csv", "theory": directory / "theory.csv"}]
    defaults = {"pdf": directory / "Toy", "delta_chi2": 1, "quantity": RATIO, "out": directory / "out"}
    return pr.run_analysis(defaults | {"datasets": datasets} | options)


def compute_with_lhapdf(lhapdf_set, function):
    uncertainty = lhapdf_set.uncertainty([*map(function, lhapdf_set.mkPDFs())], ONE_SIGMA)
    return uncertainty.central, uncertainty.errplus, uncertainty.errminus


def evaluate_ratio(member):
    return member.xfxQ(1, 0.2, 20) / member.xfxQ(2, 0.2, 20)


@pytest.mark.parametrize(
    ("info", "member_count"),
    [
        ({"ErrorConfLevel": 90}, 5),
        ({"ErrorType": "symmhessian+as"}, 7),
        ({"ErrorType": "replicas"}, 30),
    ],
)
def test_stored_quantity_matches_lhapdf(tmp_path, open_in_lhapdf, info, member_count):
    result = run_toy(tmp_path, info, member_count)
    (stored,) = json.loads((tmp_path / "out/result.json").read_text())["quantities"]
    assert stored["name"] == RATIO
    for side, path in ("before", "Toy"), ("after", "out/Toy_profiled"):
        expected = compute_with_lhapdf(open_in_lhapdf(tmp_path / path), evaluate_ratio)
        assert_allclose([stored[side][key] for key in ("central", "plus", "minus")], expected, rtol=1e-6)
    for each in result, pr.load(tmp_path / "out"), pickle.loads(pickle.dumps(result)):
        assert each.quantities == result.quantities
        assert each.quantities[0].after.parts == result.quantities[0].after.parts
        for observable in RATIO, lambda pdf: pdf.xf(1, 0.2, 20) / pdf.xf(2, 0.2, 20):
            assert_allclose(each.uncertainty(observable, ONE_SIGMA)[:3], expected, rtol=1e-6)


def test_force_positive_applies_after_mixing(tmp_path, open_in_lhapdf):
    toys.write_set(tmp_path / "Toy", info={"ForcePositive": 1})
    file = tmp_path / "Toy/Toy_0002.dat"  # its antiquark, in the first column, becomes negative
    file.write_text(
        "".join("-" * (line.count("e") == 4) + line for line in file.read_text().splitlines(True))
    )
    pdf = pr.PDFSet(tmp_path / "Toy")
    predictions = pdf.xf(1, [0.1, 0.3], 20)
    result = pr.profile(pdf.prior(1), pr.Dataset(1.1 * predictions[0], predictions, uncorrelated=0.1))
    result.write(pdf, tmp_path / "New")
    expected = compute_with_lhapdf(open_in_lhapdf(tmp_path / "New"), lambda member: member.xfxQ(-1, 0.2, 20))
    assert_allclose(result.uncertainty("dbar(x=0.2, Q=20)", ONE_SIGMA)[:3], expected, rtol=1e-6)
    assert not np.allclose(result.uncertainty(pdf.xf(-1, 0.2, 20), ONE_SIGMA)[:3], expected, rtol=1e-2)


def test_scale_below_first_knot_follows_lhapdf_with_note(tmp_path, open_in_lhapdf):
    result = run_toy(tmp_path, quantity=["g(x=0.2, Q=0.95)", RATIO])
    written = open_in_lhapdf(tmp_path / "out/Toy_profiled")
    expected = compute_with_lhapdf(written, lambda member: member.xfxQ(21, 0.2, 0.95))
    assert_allclose(result.quantities[0].after[:3], expected, rtol=1e-6)
    assert result.quantities[1].note is None
    assert "extrapolated to 0.95 GeV" in repr(result)
    assert "extrapolated to 0.95 GeV" in next(list_quantity_tables([Run(pr.load(tmp_path / "out"))])).caption
    with pytest.warns(RuntimeWarning, match="Toy starts at Q = 1 GeV"):
        result.uncertainty("g(x=0.2, Q=0.95)")
    with pytest.raises(pr.InputError, match="covers Q"):
        result.uncertainty("g(x=0.2, Q=0.85)")


def test_stored_replicas_use_their_weights(tmp_path):
    result = run_toy(tmp_path, {"ErrorType": "replicas"}, 60, method="reweight", out=None)
    pdf = pr.PDFSet(tmp_path / "Toy")
    ratios = (pdf.xf(1, 0.2, 20) / pdf.xf(2, 0.2, 20))[1:]
    mean = np.average(ratios, weights=result.weights)
    variance = np.average((ratios - mean) ** 2, weights=result.weights)
    assert result.quantities[0].after.central == pytest.approx(mean, rel=1e-10)
    assert result.quantities[0].after.plus == pytest.approx(variance**0.5, rel=0.02)  # Bessel's correction


def test_drawn_replicas_are_averaged_before_ratio(tmp_path):
    result = run_toy(tmp_path, method="reweight", replicas=2000, quantity=[RATIO, "d(x=0.2, Q=20)"], out=None)
    statistics = result.statistics(pr.PDFSet(tmp_path / "Toy").xf([1, 2], 0.2, 20))
    ratio, down = result.quantities
    assert ratio.after.central == pytest.approx(np.divide(*statistics.mean.value), rel=1e-9)
    assert down.after.plus == pytest.approx(statistics.std.value[0], rel=1e-3)


def test_grid_is_convolved_with_new_members(cases, real_sets, tmp_path):
    require_pineappl()
    case = cases / "atlas-w-7tev-2011-pineappl_CT14nlo"
    grid = shutil.copy(case / "original/ATLAS_WP_7TEV.pineappl.lz4", tmp_path / "wp.pineappl.lz4")
    datasets = [{"data": str(case / "data.csv"), "theory": str(case / "predictions.csv")}]
    quantity = ["wp.pineappl.lz4", "xsec('wp.pineappl.lz4', bin=3) / 2"]
    card = {"pdf": "CT14nlo", "datasets": datasets, "quantity": quantity, "out": "out"}
    (tmp_path / "card.yaml").write_text(json.dumps(card))
    *bins, half = pr.run_analysis(tmp_path / "card.yaml").quantities
    written = pr.PDFSet(tmp_path / "out/CT14nlo_profiled")
    expected = written.uncertainty(pr.predict(written, grid), ONE_SIGMA)
    assert_allclose(np.transpose([each.after for each in bins]), expected, rtol=1e-5)
    assert bins[2].name == "xsec('wp.pineappl.lz4'), bin 3"
    assert_allclose(half.after, np.array(bins[2].after) / 2)


def test_baseline_part_is_separate_and_unchanged(real_sets):
    pdf = pr.PDFSet("EPPS21nlo_CT18Anlo_Pb208")
    gluon = pdf.xf(21, [0.01], 10)
    result = pr.profile(pdf.prior(), pr.Dataset(gluon[0], gluon, uncorrelated=0.01))
    expected = np.linalg.norm(gluon[49::2] - gluon[50::2]) / 2
    before, after = (each.uncertainty(gluon) for each in (pdf.prior(), pickle.loads(pickle.dumps(result))))
    for total in before, after:
        assert total.parts["baseline"].symmetric == pytest.approx(expected)
        assert np.hypot(*(part.plus for part in total.parts.values())) == pytest.approx(total.plus)
    assert after.parts["pdf"].symmetric < 0.99 * before.parts["pdf"].symmetric
    with pytest.warns(RuntimeWarning, match="not its own, CT18ANLO"):
        assert result.uncertainty("R(g, x=0.01, Q=10, baseline='CT14nlo')").parts["baseline"].plus < 1e-12


@pytest.mark.parametrize(
    ("quantity", "message"),
    [
        ("g(x=1e-6, Q=10)", "covers x"),
        ("c(x=0.1, Q=10)", "zero for every member"),
        ("missing.pineappl.lz4", "missing.pineappl.lz4"),
        ("xsec('theory.csv', bin=3)", "has 2 bins"),
        ("xsec('theory.csv', bin=0.5)", "whole number"),
        ("xsec('theory.csv', cut=1)", "not an argument"),
    ],
)
def test_invalid_quantity_is_rejected_before_fit(tmp_path, monkeypatch, quantity, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pdfreweight.pipeline.fit.profile", None)
    with pytest.raises(pr.InputError, match=message):
        run_toy(tmp_path, quantity=quantity)


def test_quantities_are_added_to_stored_result(tmp_path):
    expected = run_toy(
        tmp_path / "a", quantity=[RATIO, "momentum(g, Q=10)"], report_cl=90, out=None
    ).quantities
    (stored,) = run_toy(tmp_path / "b").quantities
    loaded = pr.load(tmp_path / "b/out")
    add_quantities(loaded, None, ["momentum(g, Q=10)"], FigureOptions(report_cl=90))
    assert_allclose([each.after for each in loaded.quantities], [each.after for each in expected], rtol=1e-9)
    assert loaded.quantities[0].shift == pytest.approx(stored.shift)
    assert len(loaded.record["quantities"]) == 2


def test_table_and_forest_plot_show_each_run(tmp_path):
    results = [
        run_toy(tmp_path / "a", {"ErrorType": "symmhessian+as"}, 7, out=None),
        run_toy(tmp_path / "b", {"ErrorType": "symmhessian"}, out=None),
    ]
    changes, parts = list_quantity_tables([*map(Run, results)])
    for row, result in zip(csv.DictReader(changes.format_csv().splitlines()), results, strict=True):
        (quantity,) = result.quantities
        before, after = quantity.before, quantity.after
        sigma = before.plus if after.central > before.central else before.minus
        assert float(row["shift"]) == pytest.approx((after.central - before.central) / sigma)
        assert float(row["uncertainty_ratio"]) == pytest.approx(sum(after[1:3]) / sum(before[1:3]))
    assert [row[-1] is None for row in parts.rows] == [False, True]  # only the first set varies alpha_s

    (ax,) = pr.plots.derived_quantities(results, axes=Figure())
    sides = [side for result in results for side in (result.quantities[0].before, result.quantities[0].after)]
    limits = [container[2][0].get_segments()[0][:, 0] for container in ax.containers]
    assert_allclose(limits, [(side.central - side.minus, side.central + side.plus) for side in sides])
