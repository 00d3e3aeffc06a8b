"""A matrix is matched to the points by its labels, and compared with the table's own uncertainties."""

import numpy as np
import pytest

import pdfreweight as pr
from matching_inputs import (
    CORRELATION,
    COVARIANCE,
    EDGES,
    PT_BINS,
    SIZES,
    VALUES,
    WIDTHS,
    compute_chi2,
    make_axis,
    write_csv,
    write_hepdata,
    write_matrix,
    write_yaml,
)
from matching_inputs import get_chi2 as get_chi2

LABELS = ["W+", "W-", "Z", "top"]
ORDER = [2, 0, 3, 1]


def write_data(suffix):
    if suffix == "yaml":
        return write_hepdata("data.yaml", total=SIZES)
    return write_csv("data.csv", PT_BINS | {"value": VALUES, "total": SIZES})


@pytest.mark.parametrize(
    ("labels", "column_order"),
    [
        (LABELS, ORDER),
        (["Wplus", "Wminus", "z", "top"], [3, 2, 1, 0]),
        (["0-1", "1-3", "3-5", "5-9"], ORDER),
        (["0.5", "2", "4", "7"], ORDER),
        (["1", "2", "3", "4"], ORDER),
    ],
)
def test_text_matrix_is_matched_by_label(get_chi2, labels, column_order):
    write_csv("matrix.csv", {"name": labels} | {labels[j]: COVARIANCE[:, j] for j in column_order}, ORDER)
    data = write_csv("data.csv", {"channel": LABELS} | PT_BINS | {"value": VALUES})
    assert get_chi2({"data": data, "covariance": "matrix.csv"}) == compute_chi2(COVARIANCE)


@pytest.mark.parametrize("first_column", [{}, {"": range(4)}, {"name": [""] * 4}])
def test_text_matrix_is_matched_by_header(get_chi2, first_column):
    write_csv("matrix.csv", first_column | {LABELS[j]: COVARIANCE[ORDER, j] for j in ORDER})
    data = write_csv("data.csv", {"channel": LABELS, "value": VALUES})
    assert get_chi2({"data": data, "covariance": "matrix.csv"}) == compute_chi2(COVARIANCE)


def test_matrix_with_conflicting_labels_is_rejected(get_chi2):
    write_csv("matrix.csv", dict(zip(["Z", "Wp", "Wm", "top"], COVARIANCE, strict=True)))
    data = write_csv("data.csv", {"channel": LABELS, "value": VALUES})
    with pytest.raises(pr.InputError, match="same labels"):
        get_chi2({"data": data, "covariance": "matrix.csv"})


def test_columns_of_wide_table_are_matched_by_name(get_chi2):
    columns = [make_axis(LABELS[j], COVARIANCE[:, j].tolist()) for j in ORDER]
    matrix = write_yaml("matrix.yaml", [make_axis("channel", LABELS)], *columns)
    assert get_chi2({"data": write_data("yaml"), "covariance": matrix}) == compute_chi2(COVARIANCE)


@pytest.mark.parametrize(
    "layout",
    [
        {"keys": [(i, i + 1) for i in range(4)], "axis": "Bin"},
        {"keys": [(i + 0.5, i + 1.5) for i in range(4)], "axis": "bin number"},
        {"keys": [(low + 0.001, high + 0.001) for low, high in EDGES]},
        {"pairs": 2 * [(i, j) for i in range(4) for j in range(i + 1)]},
        {"pairs": [*np.ndindex(4, 4), (1, 2)]},
    ],
)
def test_hepdata_matrix_layouts(get_chi2, layout):
    matrix = write_matrix("matrix.yaml", COVARIANCE, **layout)
    assert get_chi2({"data": write_data("yaml"), "covariance": matrix}) == compute_chi2(COVARIANCE)


def test_physical_intervals_do_not_number_the_bins(get_chi2):
    matrix = write_matrix("matrix.yaml", COVARIANCE, [(i, i + 1) for i in range(4)])
    with pytest.raises(pr.InputError, match="not those of the data"):
        get_chi2({"data": write_data("yaml"), "covariance": matrix})


@pytest.mark.parametrize("suffix", ["csv", "yaml"])
@pytest.mark.parametrize("factors", [1e3, 1e-3, WIDTHS, 1e3 / WIDTHS, 100 / VALUES])
def test_covariance_in_other_units_is_converted(get_chi2, suffix, factors):
    np.save("matrix.npy", COVARIANCE * np.outer(factors, factors))
    assert get_chi2({"data": write_data(suffix), "covariance": "matrix.npy"}) == compute_chi2(COVARIANCE)


@pytest.mark.parametrize(
    ("option", "matrix", "message"),
    [
        ("covariance", CORRELATION, "is a correlation matrix"),
        ("add_covariance", 100 * CORRELATION, "is a correlation matrix"),
        ("covariance", COVARIANCE[np.ix_(ORDER, ORDER)], "in another order"),
        ("covariance", COVARIANCE / 9, "not their total variance"),
        ("covariance", COVARIANCE * np.outer(3 * WIDTHS, 3 * WIDTHS), "follows the bin width"),
        ("add_covariance", 3e5 * COVARIANCE, "unit differs"),
        ("add_covariance", COVARIANCE, "count twice"),
    ],
)
def test_covariance_that_contradicts_the_table_is_rejected(get_chi2, option, matrix, message):
    np.savetxt("matrix.txt", matrix)
    options = {"data": write_data("csv"), option: "matrix.txt"}
    with pytest.raises(pr.InputError, match=message):
        get_chi2(options)
    total = matrix + np.diag(SIZES**2) * (option == "add_covariance")
    assert get_chi2(options | {"trust_covariance": True}) == compute_chi2(total)


def test_wrong_covariance_scale_is_rejected(get_chi2):
    np.save("matrix.npy", 1e6 * COVARIANCE)
    with pytest.raises(pr.InputError, match="only when converted"):
        get_chi2({"data": write_data("csv"), "covariance": "matrix.npy", "covariance_scale": 1e-2})


@pytest.mark.parametrize("suffix", ["csv", "yaml"])
def test_correlations_titled_covariance(get_chi2, suffix):
    write_csv("data.csv", PT_BINS | {"value": VALUES, "stat": SIZES})
    write_hepdata("data.yaml", stat=SIZES)
    data, matrix = f"data.{suffix}", write_matrix("matrix.yaml", 100 * CORRELATION)
    assert get_chi2({"data": data, "correlation": matrix}) == compute_chi2(COVARIANCE)
    with pytest.raises(pr.InputError, match="is a correlation matrix"):
        get_chi2({"data": data, "covariance": matrix})


@pytest.mark.parametrize(
    "title", ["Correlation (stat+syst)", "Statistical and systematic", "Full uncertainty"]
)
def test_total_correlations_are_not_applied_to_stat_alone(get_chi2, title):
    options = {"data": write_hepdata("data.yaml", stat=SIZES, uncor=SIZES), "correlation": "matrix.yaml"}
    write_matrix("matrix.yaml", CORRELATION, title=title)
    with pytest.raises(pr.InputError, match="not those of statistical"):
        get_chi2(options)
    write_matrix("matrix.yaml", CORRELATION, title="Total statistical correlation, without systematics")
    assert get_chi2(options) == compute_chi2(COVARIANCE + np.diag(SIZES**2))


@pytest.mark.parametrize(
    ("axis", "cells", "qualifier", "values"),
    [
        ("$|y|$", [(0, 1), (1, 2)], "$|y|$", ["0.0-1.0", "1.0-2.0"]),
        ("$|y|$", [(0, 1), (1, 2)], "ABS(YRAP)", ["|y| < 1", "1 < |y| < 2"]),
        ("channel", ["W+", "W-"], "boson", ["$W^+$", "$W^-$"]),
    ],
)
def test_correlation_blocks_are_matched_by_qualifier(get_chi2, axis, cells, qualifier, values):
    axes = [make_axis("PT", [EDGES[0]] * 2 + [EDGES[1]] * 2), make_axis(axis, cells * 2)]
    correlation, files = np.eye(4), []
    for i, coefficient in ((1, -0.4), (0, 0.7)):
        correlation[i, i + 2] = correlation[i + 2, i] = coefficient
        block = correlation[i::2, i::2]
        files.append(
            write_matrix(f"{i}.yaml", block, title="Correlation", qualifiers=[(qualifier, values[i])])
        )
    options = {"data": write_hepdata("data.yaml", axes=axes, stat=SIZES), "correlation": files}
    assert get_chi2(options) == compute_chi2(correlation * np.outer(SIZES, SIZES))
