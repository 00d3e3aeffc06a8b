"""Rows of data, predictions and bins are matched by their labels, and cuts come before validation."""

import numpy as np
import pytest

import pdfreweight as pr
from matching_inputs import (
    CENTRAL,
    COVARIANCE,
    MEMBERS,
    PT_BINS,
    SIZES,
    VALUES,
    WIDTHS,
    compute_chi2,
    write_csv,
    write_hepdata,
    write_theory,
)
from matching_inputs import get_chi2 as get_chi2

POINTS = {"value": VALUES, "stat": SIZES}
CHANNELS = {"channel": ["W+", "W+", "W-", "W-"], "eta": [0.5, 1.5, 0.5, 1.5]}
DIAGONAL = np.diag(SIZES**2)
FIRST_THREE = compute_chi2(DIAGONAL[:3, :3], (CENTRAL - VALUES)[:3])


@pytest.mark.parametrize(
    ("bins", "theory_bins"),
    [
        (CHANNELS, CHANNELS),
        (CHANNELS, {"boson": ["Wplus", "Wplus", "w_minus", "w_minus"], "eta": CHANNELS["eta"]}),
        (PT_BINS, {"pt_min": [0, 1.001, 3, 5], "pt_max": [1.001, 3, 5, 9]}),
        (PT_BINS, {"pt": [0.4, 1.8, 3.9, 6.5]}),
        ({"pt": [0.5, 2, 4, 7]}, PT_BINS),
        (PT_BINS | {"pt_high": [1, 3, 5, ">5"]}, PT_BINS),
    ],
)
def test_predictions_in_another_order_are_matched(get_chi2, bins, theory_bins):
    write_theory(bins=theory_bins, rows=[2, 3, 1, 0])
    assert get_chi2({"data": write_csv("data.csv", bins | POINTS)}) == compute_chi2(DIAGONAL)


def test_predictions_for_more_points_are_selected(get_chi2):
    write_theory(bins=PT_BINS, rows=[3, 1, 0, 2])
    assert get_chi2({"data": write_csv("data.csv", PT_BINS | POINTS, slice(3))}) == FIRST_THREE
    assert get_chi2({"data": write_csv("data.csv", PT_BINS | POINTS), "cuts": "pt_low < 5"}) == FIRST_THREE


def test_conflicting_text_labels_are_rejected(get_chi2):
    write_theory(bins={"channel": ["Z", "Z", "W+", "W+"]})
    with pytest.raises(pr.InputError, match=r"channel W\+, and the predictions channel Z"):
        get_chi2({"data": write_csv("data.csv", CHANNELS | POINTS)})


def test_bins_file_in_another_order_is_matched(get_chi2):
    write_csv("bins.csv", {"label": list("abcd")} | PT_BINS, [3, 2, 1, 0])
    data = write_csv("data.csv", {"label": list("abcd")} | POINTS)
    assert get_chi2({"data": data, "bins": "bins.csv", "cuts": "pt_low < 5"}) == FIRST_THREE


def test_joined_files_with_different_variables_are_matched(get_chi2):
    for name, rows in (("pt", slice(2)), ("eta", slice(2, 4))):
        write_csv(f"{name}.csv", {name: [1, 2, 1, 2]} | POINTS, rows)
        write_theory(f"{name}_theory.csv", {name: [1, 2, 1, 2]}, rows)
    files = {"data": ["pt.csv", "eta.csv"], "theory": ["eta_theory.csv", "pt_theory.csv"]}
    assert get_chi2(files) == compute_chi2(DIAGONAL)


@pytest.mark.parametrize("rows", [[0, 1, 2, 3], [3, 1]])
def test_joined_files_with_equal_points_are_rejected(get_chi2, rows):
    data = [write_csv("a.csv", POINTS), write_csv("b.csv", POINTS, rows)]
    with pytest.raises(pr.InputError, match="count twice"):
        get_chi2({"data": data, "theory": ["theory.csv", write_theory("b_theory.csv", rows=rows)]})


@pytest.mark.parametrize("file", ["data.csv", "data.yaml", "data.npz"])
def test_point_without_uncertainty_is_rejected_unless_cut(get_chi2, file):
    sizes = SIZES * [1, 1, 1, 0]
    write_csv("data.csv", {"value": VALUES, "stat": sizes})
    write_hepdata("data.yaml", stat=sizes)
    np.savez("data.npz", values=VALUES, uncorrelated=sizes)
    assert get_chi2({"data": file, "cuts": "point < 4"}) == FIRST_THREE
    with pytest.raises(pr.InputError, match="uncertainty"):
        get_chi2({"data": file, "cuts": "point > 1"})


def test_cut_removes_point_whose_bins_differ(get_chi2):
    write_theory(bins=PT_BINS | {"pt_high": [1, 3, 5, 20]})
    assert get_chi2({"data": write_csv("data.csv", PT_BINS | POINTS), "cuts": "pt_low < 5"}) == FIRST_THREE


@pytest.mark.parametrize("edge", [">5", "\N{INFINITY}", "5+"])
def test_cut_reads_open_edge_as_infinite(get_chi2, edge):
    data = write_csv("data.csv", PT_BINS | {"pt_high": [1, 3, 5, edge]} | POINTS)
    assert get_chi2({"data": data, "cuts": "pt_high <= 100"}) == FIRST_THREE


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        ("channel != 1", "channel is text"),
        ("eta != '0.5'", "eta is a number"),
        ("channel != 'Wp'", "no point has channel 'Wp'"),
        ("channel < 'W-'", "no order"),
    ],
)
def test_meaningless_comparison_of_text_is_rejected(get_chi2, cut, message):
    with pytest.raises(pr.InputError, match=message):
        get_chi2({"data": write_csv("data.csv", CHANNELS | POINTS), "cuts": cut})


@pytest.mark.parametrize(
    ("factors", "divided"), [(WIDTHS, "predictions"), (1 / WIDTHS, "data"), (2000 * WIDTHS, "predictions")]
)
@pytest.mark.parametrize("side", ["data", "theory"])
def test_missing_division_by_bin_width_is_rejected(get_chi2, factors, divided, side):
    write_theory(bins=PT_BINS if side == "theory" else ())
    columns = (PT_BINS if side == "data" else {}) | {"value": factors * VALUES, "stat": factors * SIZES}
    with pytest.raises(pr.InputError, match=f"bin width in pt, so only the {divided} are divided"):
        get_chi2({"data": write_csv("data.csv", columns)})


@pytest.mark.parametrize("names", [("pt_low", "pt_high"), ("eta1", "eta2")])
def test_other_conflict_is_not_attributed_to_bin_width(names):
    bins = dict(zip(names, PT_BINS.values(), strict=True))
    arguments = {"predictions": MEMBERS, "uncorrelated": SIZES, "bins": bins}
    assert len(pr.Dataset(VALUES * np.roll(WIDTHS, 1), **arguments)) == 4
    with pytest.raises(pr.InputError, match="bin width"):
        pr.Dataset(VALUES * WIDTHS, **arguments)


def test_structured_array_is_accepted_as_bins():
    bins = np.rec.fromarrays(list(CHANNELS.values()), names=list(CHANNELS))
    assert (
        pr.Dataset(VALUES, MEMBERS, uncorrelated=1, bins=bins).bins["channel"].tolist() == CHANNELS["channel"]
    )
    for invalid_bins, message in (({"pt": [1, 2]}, r"shape \(4,\)"), (WIDTHS, "map names to columns")):
        with pytest.raises(pr.InputError, match=message):
            pr.Dataset(VALUES, MEMBERS, uncorrelated=1, bins=invalid_bins)


def test_data_frames_are_matched_by_label():
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame({"label": list("zyxw")} | POINTS)
    covariance = pandas.DataFrame(COVARIANCE, list("zyxw"), list("zyxw")).sort_index()
    for values, bins in ((table.set_index("label")["value"], None), (VALUES, table[["label"]])):
        assert (
            pr.Dataset(values, MEMBERS, covariance=covariance, bins=bins).covariance.tolist()
            == COVARIANCE.tolist()
        )
