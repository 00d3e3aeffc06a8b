"""The xfitter convention, and the chi2 table against xFitter's own."""

import re

import numpy as np
import pytest
from scipy.stats import norm

import pdfreweight as pr
import toys
from command_inputs import DATA_FLAGS

TOLERANCE_90 = norm.ppf(0.95) ** 2


@pytest.fixture
def pdf(tmp_path):
    toys.write_set(tmp_path / "Ninety", info={"ErrorConfLevel": 90})
    return pr.PDFSet(tmp_path / "Ninety")


def read_xfitter_table(path):
    """The partial chi2, the correlated chi2 with the PDFs' part, the log term, the total and the points."""
    text = path.read_text()
    partial = float(re.search(r"Dataset +1 +([\d.]+)", text)[1])
    total, point_count = re.search(r"After minimisation +(\S+) +(\d+)", text).groups()
    correlated, log_term = (re.search(rf"{name} Chi2 +(\S+)", text) for name in ("Correlated", "Log penalty"))
    return partial, float(correlated[1]), log_term and float(log_term[1]), float(total), int(point_count)


def assert_matches_xfitter(table, parts, path, matrix_penalty=0):
    """`matrix_penalty` is that of the systematics that xFitter adds to the covariance matrix."""
    partial, correlated, log_term, total, point_count = read_xfitter_table(path)
    assert (*parts.partial, parts.total) == pytest.approx((partial - matrix_penalty, total), abs=0.006)
    assert parts.correlated + parts.pdf_penalty == pytest.approx(correlated + matrix_penalty, abs=1e-3)
    assert parts.log_term == pytest.approx(log_term, abs=1e-4)
    assert table.degrees_of_freedom == point_count


@pytest.mark.parametrize(
    "name",
    [
        "xfitter_atl7zw_fixed_theory/linear_T1",
        "xfitter_format_features/columns_logterm",
        "xfitter_format_features/fullcov_only",
        "xfitter_format_features/statcorr",
        "xfitter_format_features/systcorr",
    ],
)
def test_table_matches_xfitter(shared, command, monkeypatch, tmp_path, name):
    directory = shared / "peers" / name
    monkeypatch.chdir(directory.parent)
    command("xfitter", directory / "steering.txt", "--out", tmp_path / "out")
    result = pr.load(tmp_path / "out")
    table, shifts = result.chi2_table, dict(zip(*result.nuisances[:2], strict=True))
    assert_matches_xfitter(
        table, table.with_pdf_uncertainty, directory / "Results.txt", shifts.get("cov", 0) ** 2
    )


def test_table_without_pdf_uncertainty_matches_xfitter(shared, command, monkeypatch, tmp_path):
    directory = shared / "peers/xfitter_hera_ccep"
    steering = re.sub(r"datafiles/\S*/", "", (directory / "ct18_linear/steering.txt").read_text())
    (tmp_path / "hera.txt").write_text(steering)
    monkeypatch.chdir(directory)
    command(
        "xfitter", tmp_path / "hera.txt", "--theory", "ct18_linear/theo_01.dat", "--out", tmp_path / "out"
    )
    table = pr.load(tmp_path / "out").chi2_table
    assert_matches_xfitter(table, table.with_pdf_uncertainty, directory / "ct18_linear/Results.txt")
    assert_matches_xfitter(
        table, table.without_pdf_uncertainty, directory / "ct18_scaled_asym/Results_00.txt"
    )


def test_method_chi2_has_the_log_term_of_a_steering_file(shared, monkeypatch):
    directory = shared / "peers/xfitter_format_features"
    monkeypatch.chdir(directory)
    config = pr.translate_xfitter_input("columns_logterm/steering.txt")
    (table,) = pr.run_analysis({"method": "chi2", "datasets": config.datasets}).values()
    _, _, log_term, total, _ = read_xfitter_table(directory / "columns_logterm/Results.txt")
    parts = table.with_pdf_uncertainty
    assert (parts.log_term, parts.total) == pytest.approx((log_term, total), abs=1e-4)


def test_convention_reproduces_xfitter_run_on_members_at_68_percent(shared):
    """xFitter's run took the members' shifts as one sigma, so a 90% set with 1.645 times those equals it."""
    directory = shared / "peers/xfitter_atl7zw_fixed_theory/linear_T1"
    stem = shared / "peers/epump_atl7zw/ATL7ZW"
    data = pr.read_dataset(stem.with_suffix(".data"), stem.with_suffix(".theory"), epump_type=1)
    central, scale = data.predictions[0], np.sqrt(TOLERANCE_90)
    data = data.replace(predictions=central + scale * (data.predictions - central))
    result = pr.profile(pr.Prior(29, confidence_level=90, convention="xfitter"), data)
    shifts = np.loadtxt(directory / "pdf_shifts.dat", skiprows=2)[:, 1]
    assert scale * result.w == pytest.approx(shifts, abs=1e-4)
    assert result.total_chi2 == pytest.approx(55.68356, abs=1e-3)
    assert result.chi2_with_pdf_uncertainty == pytest.approx(result.total_chi2)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"confidence_level": 90}, TOLERANCE_90),
        ({"confidence_level": 68, "error_type": "symmhessian"}, 1),
        ({"error_type": "replicas"}, 1),
    ],
)
def test_tolerance_follows_confidence_level(options, expected):
    assert pr.Prior(n_members=5, convention="xfitter", **options).delta_chi2 == pytest.approx(expected)


def test_drawn_replicas_have_unscaled_chi2_in_their_weights(pdf):
    result = pr.reweight(pdf.prior(convention="xfitter"), toys.make_gluon_dataset(pdf), replicas=1000)
    assert result.divisor == pytest.approx(1)


@pytest.mark.parametrize("convention", ["xfitter", "global-fit"])
def test_profiling_written_set_equals_one_fit_of_both_data_sets(pdf, tmp_path, convention):
    def make_quark_dataset(each):
        return pr.Dataset(
            1.02 * pdf.xf(2, [0.01, 0.1], 10)[0], each.xf(2, [0.01, 0.1], 10), uncorrelated=0.02
        )

    prior, gluon = pdf.prior(convention="xfitter"), toys.make_gluon_dataset(pdf)
    both = pr.profile(prior, [gluon, make_quark_dataset(pdf)])
    pr.profile(prior, gluon).write(pdf, tmp_path / "First")
    first = pr.PDFSet(tmp_path / "First")
    second = pr.profile(first.prior(convention=convention), make_quark_dataset(first))
    assert second.approx == both.approx == "linear"
    actual, expected = second.uncertainty(first.xf(1, 0.02, 10)), both.uncertainty(pdf.xf(1, 0.02, 10))
    assert actual.central == pytest.approx(expected.central, rel=1e-6)
    assert actual.symmetric == pytest.approx(expected.symmetric, rel=1e-5)


@pytest.mark.parametrize("baseline", [None, "fitted"])
def test_convention_applies_to_nuclear_baseline(real_sets, baseline):
    prior = pr.PDFSet("EPPS21nlo_CT18Anlo_Pb208").prior(convention="xfitter", baseline=baseline)
    rng = np.random.default_rng(1)
    result = pr.profile(prior, toys.make_dataset(rng, n_eigenvectors=53))
    assert prior.n_eigenvectors == (53 if baseline else 24)
    assert result.total_chi2 == pytest.approx(result.chi2_with_pdf_uncertainty)


@pytest.mark.parametrize("role", ["fitted", "uncertainty"])
def test_convention_applies_to_further_sets(run_line, pdf, tmp_path, role):
    toys.write_set(tmp_path / "Wrong", info={"ErrorConfLevel": 68.268949, "ErrorType": "replicas"})
    other = f"--other-set Wrong --other-role {role} --other-theory theory.csv --other-error-type hessian"
    output = run_line(f"profile {DATA_FLAGS} --pdf Ninety --convention xfitter {other} --out out")
    assert "2.706 (an increase of 1 at 68% CL), xfitter convention" in output
    result = pr.load("out")
    assert result.prior.convention == result.settings["convention"] == "xfitter"
    assert result.total_chi2 == pytest.approx(result.chi2_with_pdf_uncertainty)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--pdf Toy --delta-chi2 4", "sets the tolerance, and so does --delta-chi2"),
        ("--pdf Toy --member-delta-chi2 1 2 3 4", "--member-delta-chi2 has no meaning"),
        ("--pdf Toy --tolerances tolerances.csv", "gives delta_chi2, and so does --convention xfitter"),
        (
            "--pdf Toy --other-set Ninety --other-role fitted --other-theory theory.csv --other-delta-chi2 3",
            "--other-delta-chi2 has no meaning",
        ),
        ("--error-type hessian", "give their --confidence-level"),
    ],
)
def test_contradictory_options_are_rejected(run_line, pdf, tmp_path, flags, message):
    (tmp_path / "tolerances.csv").write_text("member,delta_chi2\n1,2\n2,2\n3,2\n4,2\n")
    assert message in run_line(f"profile {DATA_FLAGS} --convention xfitter {flags}", status=2)


def test_unknown_convention_is_rejected(pdf):
    with pytest.raises(pr.InputError, match="choose from global-fit, xfitter"):
        pdf.prior(convention="xFitter")
