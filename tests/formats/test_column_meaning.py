"""What a column or an uncertainty label means, in plain tables and in HEPData."""

import json

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import pdfreweight as pr
from pdfreweight.formats import read_measurement
from pdfreweight.model.label_tokens import is_generic_name

VALUES = np.array([310.0, 204, 118, 61, 19])
STAT = np.array([3.1, 2.9, 2.2, 1.3, 0.9])
JES = np.array([6.0, 4.4, 3.1, 2.0, 0.8])
TRIGGER = np.array([7.5, 3.0, 1.2, 0.5, 0.1])
UNFOLDING = np.array([1.0, 1.5, 2.4, 1.9, 1.1])
LUMI = 0.02 * VALUES
SYSTEMATICS = {"jes": JES, "trigger": TRIGGER, "unfolding": UNFOLDING}
SYSTEMATIC_SUM = np.sqrt(JES**2 + TRIGGER**2 + UNFOLDING**2)
PREDICTION = VALUES * [1.03, 0.98, 1.04, 0.95, 1.08]


def write_plain_table(directory, columns, unit="", header=None):
    names = ",".join(f'"{name}"' for name in [f"value [{unit}]" if unit else "value", *columns])
    path = directory / "table.csv"
    rows = np.column_stack([VALUES, *columns.values()])
    np.savetxt(path, rows, "%.10g", ",", header=header or names, comments="")
    return path


def write_hepdata_table(directory, columns, unit=""):
    def make_uncertainty(label, size):
        if np.ndim(size):
            return {"label": label, "asymerror": {"plus": float(size[0]), "minus": float(size[1])}}
        return {"label": label, "symerror": float(size)}

    points = [
        {
            "value": float(value),
            "errors": [
                make_uncertainty(label, sizes[i]) for label, sizes in columns.items() if sizes[i].any()
            ],
        }
        for i, value in enumerate(VALUES)
    ]
    document = {
        "independent_variables": [{"header": {"name": "x"}, "values": [{"value": i} for i in range(5)]}],
        "dependent_variables": [{"header": {"name": "sigma", "units": unit}, "values": points}],
    }
    path = directory / "table.yaml"
    path.write_text(yaml.safe_dump(document))
    return path


@pytest.fixture(params=[write_plain_table, write_hepdata_table], ids=["plain", "hepdata"])
def write_table(request, tmp_path):
    return lambda columns, **keywords: request.param(tmp_path, columns, **keywords)


def build_covariance(uncorrelated, *systematics):
    return np.diag(uncorrelated**2) + sum(np.outer(shifts, shifts) for shifts in systematics)


def assert_covariance(path, expected, *rules):
    data = read_measurement(path, systematics=rules)
    systematics = () if data.correlated is None else data.correlated.T
    assert_allclose(build_covariance(data.uncorrelated, *systematics), expected, rtol=1e-7)


def assert_rejected(path, message, *rules):
    with pytest.raises(pr.InputError, match=message):
        read_measurement(path, systematics=rules)


@pytest.mark.parametrize(
    "label",
    [
        "StatErr",
        "STATUNC",
        "dstat",
        "y_stat",
        "Poisson",
        "err_stat",
        r"$\Delta_{\mathrm{stat.}}$",
        "Stat. only (pb)",
        "MC statistics",
    ],
)
def test_statistical_label_is_uncorrelated(write_table, label):
    assert_covariance(write_table({label: STAT, "jes": JES}), build_covariance(STAT, JES), "correlated")


@pytest.mark.parametrize(
    ("label", "factor"),
    [
        *(
            (label, 100 / VALUES)
            for label in ("stat (%)", r"stat [\%]", "stat_pct", "% stat", "stat in percent")
        ),
        ("stat [permille]", 1000 / VALUES),
        ("stat (fraction)", 1 / VALUES),
        ("stat [fb]", 1000),
        ("stat_nb", 1e-3),
    ],
)
def test_unit_in_label_is_converted(write_table, label, factor):
    assert_covariance(write_table({label: STAT * factor}, unit="pb"), build_covariance(STAT))


def test_percentage_after_number_is_not_unit(write_table):
    path = write_table({"stat": STAT, "lumi 2%": LUMI})
    assert_covariance(path, build_covariance(STAT, LUMI), "correlated")


@pytest.mark.parametrize(
    ("label", "unit", "numbers", "answer"),
    [
        ("rel. stat", "", STAT / VALUES, "fraction"),
        ("stat [%]", "%", STAT, "absolute"),
        ("stat [pb/TeV]", "pb/GeV", STAT, "absolute"),
    ],
)
def test_ambiguous_unit_is_settled_by_rule(write_table, label, unit, numbers, answer):
    path = write_table({label: numbers}, unit=unit)
    assert_rejected(path, f"stat.*={answer}")
    assert_covariance(path, build_covariance(STAT), f"*={answer}")


def test_uncertainty_in_two_units_counts_once(write_table):
    path = write_table({"stat": STAT, "stat (%)": (100 * STAT / VALUES).round(2)})
    assert_covariance(path, build_covariance(STAT))


@pytest.mark.parametrize("unit_row", ["[pb],[%],[fb]", "pb,percent,fb", "# pb,%,fb", "(pb),(in %),(fb)"])
def test_row_of_units_is_applied(tmp_path, unit_row):
    columns = {"stat": 100 * STAT / VALUES, "jes": 1000 * JES}
    path = write_plain_table(tmp_path, columns, header=f"value,stat,jes\n{unit_row}")
    assert_covariance(path, build_covariance(STAT, JES))


@pytest.mark.parametrize(
    "header",
    [
        "# All uncertainties are in per cent\nvalue,stat",
        "value,stat\n# errors: %",
        "Relative errors\nvalue,stat",
    ],
)
def test_comment_on_percentages_is_settled_by_rule(tmp_path, header):
    path = write_plain_table(tmp_path, {"stat": 100 * STAT / VALUES}, header=header)
    assert_rejected(path, r"comment.*\*=percent")
    assert_covariance(path, build_covariance(STAT), "*=percent")


@pytest.mark.parametrize(
    "comment", ["errors at 68% CL", "the 1.8 % lumi error is omitted", "0-10% centrality"]
)
def test_comment_with_stated_percentage_is_ignored(tmp_path, comment):
    path = write_plain_table(tmp_path, {"stat": STAT}, header=f"# {comment}\nvalue,stat")
    assert_covariance(path, build_covariance(STAT))


@pytest.mark.parametrize(
    ("upper", "lower"),
    [
        ("JESUp", "JESDown"),
        ("JESup", "JESdn"),
        ("JES__1up", "JES__1down"),
        ("jes (+1 sigma)", "jes (-1 sigma)"),
        ("plus_jes", "minus_jes"),
        ("jesp", "jesm"),
        ("upjes", "downjes"),
        ("jes_hi", "jes_lo"),
        ("CMS_scale_u_2017", "CMS_scale_d_2017"),
    ],
)
def test_two_sides_are_one_systematic(write_table, upper, lower):
    path = write_table({lower: -0.8 * JES, "stat": STAT, "trigger": TRIGGER, upper: 1.2 * JES})
    assert_covariance(path, build_covariance(STAT, JES, TRIGGER), "correlated")


def test_sides_without_signs_are_sizes(write_table):
    excess = np.array([0.1, -0.1, 0.2, -0.2, 0.1])
    columns = {"stat_hi": 1.1 * STAT, "stat_lo": 0.9 * STAT, "jes_up": JES + excess, "jes_down": JES - excess}
    assert_covariance(write_table(columns), build_covariance(STAT, JES), "jes=correlated")


@pytest.mark.parametrize("signs", [np.ones(5), -np.ones(5), np.array([1, 1, 1, -1, -1])])
def test_asymmetric_uncertainty_with_equal_signs_keeps_its_sign(tmp_path, signs):
    excess = np.array([0.1, -0.1, 0.2, -0.2, 0.1])
    sides = np.column_stack([JES + excess, JES - excess]) * signs[:, None]
    path = write_hepdata_table(tmp_path, {"stat": STAT, "jes": sides})
    assert_covariance(path, build_covariance(STAT, signs * JES), "correlated")


@pytest.mark.parametrize(
    ("first", "second"), [("jes_harder", "jes_softer"), ("A", "B"), ("eff W+", "eff W-")]
)
def test_doubtful_pair_is_settled_by_rule(write_table, first, second):
    sign = 1 if "W" in first else -1
    path = write_table({"stat": STAT, first: JES, second: sign * JES})
    assert_rejected(path, "two sides.*=pair.*=separate", "correlated")
    assert_covariance(path, build_covariance(STAT, JES), "correlated", f"{first}=pair")
    if sign < 0:
        assert_covariance(path, build_covariance(STAT, JES, JES), "correlated", f"{first}=separate")


def test_uncertainty_beside_its_own_sides_is_settled_by_rule(write_table):
    path = write_table({"stat": STAT, "jes": JES, "jes_up": JES, "jes_down": -JES})
    assert_rejected(path, "'jes' may repeat its sides", "correlated")
    assert_covariance(path, build_covariance(STAT, JES), "correlated", "jes=ignore")


def test_unrelated_systematics_with_side_letters_stay_separate(write_table):
    path = write_table({"stat": STAT, "frag_u": TRIGGER, "frag_d": UNFOLDING})
    assert_covariance(path, build_covariance(STAT, TRIGGER, UNFOLDING), "correlated")


@pytest.mark.parametrize(
    ("label", "total"),
    [
        ("Combined syst.", SYSTEMATIC_SUM),
        ("totsys", SYSTEMATIC_SUM),
        ("Gesamt", SYSTEMATIC_SUM),
        ("all", np.hypot(SYSTEMATIC_SUM, STAT)),
        ("total (excl. lumi)", np.hypot(SYSTEMATIC_SUM, STAT)),
        ("error", np.sqrt(SYSTEMATIC_SUM**2 + STAT**2 + LUMI**2)),
        ("detector total", np.hypot(JES, TRIGGER)),
    ],
)
@pytest.mark.parametrize("rule", ["correlated", "*[!t]=correlated"])
def test_quadrature_sum_is_left_out(write_table, label, total, rule):
    path = write_table({"stat": STAT, label: total.round(2), **SYSTEMATICS, "lumi": LUMI})
    assert_covariance(path, build_covariance(STAT, *SYSTEMATICS.values(), LUMI), "correlated", rule)


def test_nested_totals_are_left_out(write_table):
    parts = {"JES_a": JES, "JES_b": TRIGGER, "JES": np.hypot(JES, TRIGGER), "unfolding": UNFOLDING}
    path = write_table(
        {"stat": STAT, **parts, "sys": SYSTEMATIC_SUM, "total": np.hypot(STAT, SYSTEMATIC_SUM)}
    )
    assert_covariance(path, build_covariance(STAT, *SYSTEMATICS.values()), "correlated")
    stated_total = read_measurement(path, systematics=["correlated"]).stated_total
    assert_allclose(stated_total, np.hypot(STAT, SYSTEMATIC_SUM))


def test_constant_percentages_that_add_up_are_settled_by_rule(write_table):
    shifts = {name: size * VALUES for name, size in {"a": 0.03, "b": 0.04, "c": 0.05}.items()}
    path = write_table({"stat": STAT, **shifts})
    assert_rejected(path, "'c' equals the quadrature sum.*c=ignore", "correlated")
    assert_covariance(path, build_covariance(STAT, *shifts.values()), "correlated", "c=correlated")


@pytest.mark.parametrize("has_stat", [[1, 1, 1, 1, 0], [0, 1, 1, 0, 1], [1, 1, 1, 1, 1]])
def test_total_is_kept_where_components_are_missing(write_table, has_stat):
    total = np.hypot(STAT, JES)
    columns = {"stat": STAT * has_stat, "sys": JES * has_stat * [1, 0, 1, 1, 1], "total": total, "lumi": LUMI}
    assert_covariance(write_table(columns), build_covariance(total, LUMI), "uncorrelated")


@pytest.mark.parametrize("label", ["cor", "Corr.", "correlated error", "total correlated syst"])
def test_lone_correlated_uncertainty_is_settled_by_rule(write_table, label):
    path = write_table({"stat": STAT, label: JES, "lumi": LUMI})
    assert_rejected(path, "quadrature sum of many.*=correlated")
    assert_covariance(path, build_covariance(STAT, JES, LUMI), f"{label}=correlated")
    assert_covariance(path, build_covariance(np.hypot(STAT, JES), LUMI), f"{label}=uncorrelated")


def test_correlated_uncertainty_with_signs_is_one_systematic(write_table):
    shifts = JES * [1, 1, -1, -1, -1]
    assert_covariance(write_table({"stat": STAT, "cor": shifts}), build_covariance(STAT, shifts))


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("NNLO", PREDICTION),
        ("sigma_theory", PREDICTION),
        ("Pythia8", PREDICTION),
        ("K-factor", [1.2, 1.18, 1.15, 1.13, 1.1]),
        ("k_EW", [0.99, 0.98, 0.97, 0.95, 0.92]),
        ("Pulls", [0.3, -1.2, 0.8, 2.0, -0.1]),
        ("chi2", [0.1, 1.4, 0.6, 4.0, 0.01]),
        ("N_obs", [9000, 5000, 2800, 2100, 440]),
    ],
)
def test_other_quantity_is_not_uncertainty(tmp_path, name, numbers):
    path = write_plain_table(tmp_path, {"stat": STAT, name: numbers, "TIME": JES})
    assert_covariance(path, build_covariance(STAT, JES))
    assert name in read_measurement(path).bins


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("CT18", PREDICTION),
        ("Faktor", [1.2, 1.18, 1.15, 1.13, 1.1]),
        ("raw", 40 * VALUES),
        ("theory", JES),
        ("ID", JES),
        ("residual", JES),
    ],
)
def test_doubtful_column_is_settled_by_rule(tmp_path, name, numbers):
    path = write_plain_table(tmp_path, {"stat": STAT, name: numbers})
    assert_rejected(path, f"column '{name}' may be .*{name}=ignore")
    assert_covariance(path, build_covariance(STAT), f"{name}=ignore")
    assert_covariance(path, build_covariance(STAT, np.array(numbers)), f"{name}=correlated")


@pytest.mark.parametrize(
    "name", ["FLAVOUR", "theory_err", "model", "efficiency", "upsilon", "thermostatic", "sys_d", "DY"]
)
def test_arbitrary_name_is_systematic(tmp_path, name):
    assert read_measurement(write_plain_table(tmp_path, {"stat": STAT, name: JES})).source_names == (name,)


def test_bin_names_are_not_matched_by_substring(tmp_path):
    bins = tmp_path / "bins.csv"
    bins.write_text("x,final_state,station,aluminium,source,stat\n" + "1,charm,2,3,beam,4\n" * 5)
    data = read_measurement(write_plain_table(tmp_path, {"stat": STAT}), bins=bins)
    assert list(data.bins) == ["x", "final_state", "station", "aluminium", "source"]


def test_value_column_is_chosen_by_option(tmp_path):
    path = write_plain_table(tmp_path, {"stat": STAT}, header="asymmetry,stat")
    assert_rejected(path, "`column`")
    assert_allclose(read_measurement(path, column="asymmetry").values, VALUES)


@pytest.mark.parametrize("last_uncertainty", [0, np.nan])
def test_cut_removes_point_with_invalid_uncertainty(write_table, tmp_path, last_uncertainty):
    path = write_table({"stat": np.append(STAT[:4], last_uncertainty)})
    np.save(tmp_path / "theory.npy", [PREDICTION, 1.01 * PREDICTION])
    (tmp_path / "bins.csv").write_text("pt\n1\n2\n3\n4\n5\n")
    arguments = {"bins": tmp_path / "bins.csv"}
    assert_allclose(
        pr.read_dataset(path, tmp_path / "theory.npy", cuts=["pt < 5"], **arguments).values, VALUES[:4]
    )
    with pytest.raises(pr.InputError, match="line 6|row 5"):
        pr.read_dataset(path, tmp_path / "theory.npy", **arguments)


def test_command_classifies_columns_and_names_its_option(write_table, tmp_path, command):
    columns = {
        "StatErr [%]": 100 * STAT / VALUES,
        "JESUp": JES,
        "JESDown": -JES,
        "trigger": TRIGGER,
        "overall sys": np.hypot(JES, TRIGGER),
    }
    np.save(tmp_path / "theory.npy", [PREDICTION, 1.01 * PREDICTION])
    arguments = [
        "profile",
        "--error-type",
        "symmhessian",
        "--delta-chi2",
        1,
        "--theory",
        tmp_path / "theory.npy",
    ]
    command(
        *arguments, "--data", write_table(columns), "--systematics", "correlated", "--out", tmp_path / "a"
    )
    residual = PREDICTION - VALUES
    expected = residual @ np.linalg.solve(build_covariance(STAT, JES, TRIGGER), residual)
    assert json.loads((tmp_path / "a/result.json").read_text())["chi2_before"] == pytest.approx(expected)
    path = write_table({"stat": STAT, "cor": JES})
    message = command(*arguments, "--data", path, "--out", tmp_path / "b", status=2)
    assert "--systematics rule 'cor=correlated'" in message


def test_generic_names():
    assert all(map(is_generic_name, ["lumi", "Luminosity", "Norm", "JES", "sys1", "trigger_eff", "lumi2016"]))
    assert not any(map(is_generic_name, ["ATLASLUMI11", "CMS_lumi", "H1lumi", "TIME"]))


@pytest.mark.parametrize(("unit", "factor"), [("%", 100), ("fraction", 1), ("permille", 1000)])
def test_relative_unit_is_not_part_of_systematic_name(tmp_path, unit, factor):
    data = read_measurement(
        write_plain_table(tmp_path, {"stat": STAT, f"ATLASJES11 ({unit})": factor * JES / VALUES})
    )
    assert data.source_names == ("ATLASJES11",)
    assert_allclose(data.correlated[:, 0], JES)


@pytest.mark.parametrize("write", [write_plain_table, write_hepdata_table])
def test_systematic_is_shared_between_units(tmp_path, write):
    measurements = []
    for unit, factor in ("pb", 1), ("fb", 1000):
        (directory := tmp_path / unit).mkdir()
        path = write(directory, {"stat": STAT, f"ATLAS_JES1 [{unit}]": JES * factor}, unit="pb")
        measurements.append(read_measurement(path, systematics="correlated", shared_sources=True))
    for measurement in measurements:
        assert measurement.source_names == ("ATLAS_JES1",)
        assert_allclose(measurement.correlated[:, 0], JES)
