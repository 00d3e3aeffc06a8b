"""The uncertainties that a profile reports, compared with those that LHAPDF computes from the written set."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys

ONE_SIGMA, SIGMAS_AT_90 = 68.268949, 1.6448536


def compute_lhapdf_error(written, evaluate_member=lambda member: member.xfxQ(21, 0.01, 10)):
    """At LHAPDF's default confidence level, which is one sigma."""
    return written.uncertainty([evaluate_member(member) for member in written.mkPDFs()]).errsymm


def write_alpha_s_set(directory, confidence_level, couplings=(0.117, 0.119)):
    info = {"ErrorType": "hessian+as", "ErrorConfLevel": confidence_level, "AlphaS_MZ": 0.118}
    members = {5 + i: {"header": f"AlphaS_MZ: {coupling}"} for i, coupling in enumerate(couplings)}
    return pr.PDFSet(toys.write_set(directory, 7, info, members))


@pytest.mark.parametrize(
    ("new_delta_chi2", "expected_level"),
    [(1, ONE_SIGMA), (20, ONE_SIGMA), (64, 81.1786), (100, 90), (400, 90)],
)
@pytest.mark.parametrize("mode", ["default", "remove", "exact"])
def test_new_tolerance_sets_confidence_level(new_delta_chi2, expected_level, mode, tmp_path, open_in_lhapdf):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Toy", info={"ErrorConfLevel": 90}))
    data, gluon = toys.make_gluon_dataset(pdf), pdf.xf(21, 0.01, 10)
    options = {"remove": {"remove": True}, "exact": {"exact": lambda rows: rows @ data.predictions}}
    result = pr.profile(
        pdf.prior(100), data, "linear", new_delta_chi2=new_delta_chi2, **options.get(mode, {})
    )
    result.write(pdf, tmp_path / "New")
    written = open_in_lhapdf(tmp_path / "New")
    assert written.errorConfLevel == pytest.approx(expected_level, abs=1e-3)
    assert compute_lhapdf_error(written) == pytest.approx(
        result.uncertainty(gluon, ONE_SIGMA).symmetric, rel=1e-5
    )


def test_command_writes_errors_at_unit_tolerance(run_line, tmp_path, open_in_lhapdf):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Ninety", info={"ErrorConfLevel": 90}))
    gluon = pdf.xf(21, 0.01, 10)
    (tmp_path / "point.csv").write_text(f"value,stat\n{gluon[0]},1e6\n")
    np.savetxt(tmp_path / "members.csv", [gluon], delimiter=",")
    inputs = "--pdf ./Ninety --data point.csv --theory members.csv --approx linear"
    run_line(f"profile {inputs} --delta-chi2 100 --new-delta-chi2 1 --name New --out out")
    expected = pdf.uncertainty(gluon).symmetric / 10
    assert compute_lhapdf_error(open_in_lhapdf(tmp_path / "out/New")) == pytest.approx(expected, rel=1e-5)
    assert pr.load(tmp_path / "out").uncertainty(gluon, ONE_SIGMA).symmetric == pytest.approx(expected)


def test_variations_keep_their_uncertainty_at_new_confidence_level(tmp_path, open_in_lhapdf):
    pdf = write_alpha_s_set(tmp_path / "Toy", 90)
    pr.profile(pdf.prior(100), toys.make_gluon_dataset(pdf), new_delta_chi2=1).write(pdf, tmp_path / "New")
    for name in "Toy", "New":
        written = open_in_lhapdf(tmp_path / name)
        couplings = [float(pr.PDFSet(tmp_path / name).metadata(i)["AlphaS_MZ"]) for i in range(7)]
        assert written.uncertainty(couplings).errsymm == pytest.approx(0.001 / SIGMAS_AT_90, rel=1e-4)


def test_baseline_tolerance_scales_with_its_offsets(tmp_path):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "EPPS16nlo_CT14nlo_Pb208", 97, {"ErrorConfLevel": 90}))
    pr.profile(pdf.prior(), toys.make_gluon_dataset(pdf), new_delta_chi2=1).write(pdf, tmp_path / "New")
    written = pr.PDFSet(tmp_path / "New")
    old, new = (each.xf(21, 0.01, 10) for each in (pdf, written))
    assert_allclose(new[41:] - new[0], (old[41:] - old[0]) / SIGMAS_AT_90, atol=1e-6)
    assert_allclose(
        written.prior(baseline="fitted").delta_chi2, [1] * 40 + [100 / SIGMAS_AT_90**2] * 56, rtol=1e-6
    )


def test_each_joint_set_has_new_confidence_level(tmp_path):
    sets = [write_alpha_s_set(tmp_path / name, 90) for name in ("First", "Second")]
    prior, members = pr.JointPrior(*(pdf.prior(100) for pdf in sets)), sets[0].xf(21, [0.01], 10)
    data = pr.Dataset(members[0], prior.combine(members, members), uncorrelated=1e6)
    prior.part(pr.profile(prior, data, "linear", new_delta_chi2=1), 1).write(sets[1], tmp_path / "New")
    written = pr.PDFSet(tmp_path / "New")
    new = written.xf(21, [0.01], 10)
    assert written.confidence_level == pytest.approx(ONE_SIGMA)
    assert_allclose(new[-2:] - new[0], (members[5:] - members[0]) / SIGMAS_AT_90, rtol=1e-5)


@pytest.mark.parametrize("tolerance", [1, 100])
@pytest.mark.parametrize(
    ("confidence_level", "couplings"), [(ONE_SIGMA, (0.117, 0.119)), (90, (0.12, 0.116))]
)
@pytest.mark.parametrize("relative_error", [0.001, 1])
def test_written_alpha_s_error_is_fitted_one_or_old_one(
    tolerance, confidence_level, couplings, relative_error, tmp_path, open_in_lhapdf
):
    pdf = write_alpha_s_set(tmp_path / "Toy", confidence_level, couplings)
    members = pdf.xf(21, np.geomspace(1e-4, 0.5, 12), 10)
    members[5:] = members[0] + np.outer([1, -1], members[5] - members[0])
    data = pr.Dataset(0.8 * members[0] + 0.2 * members[5], members, uncorrelated=relative_error * members[0])
    result = pr.profile(pdf.prior(tolerance), data, "linear", parameters=[pr.Parameter.alpha_s(pdf)])
    result.write(pdf, tmp_path / "New")
    written, fitted = pr.PDFSet(tmp_path / "New"), result.parameters["alpha_s"]
    new_couplings = [float(written.metadata(member)["AlphaS_MZ"]) for member in range(7)]
    old_error = open_in_lhapdf(tmp_path / "Toy").uncertainty([0.118] * 5 + [*couplings]).errsymm
    is_limited = relative_error == 1
    assert (fitted.error > old_error) == is_limited == ("variation members keep" in repr(result))
    assert_allclose(new_couplings[:5], fitted.value, rtol=1e-7)
    assert np.sign(new_couplings[5] - new_couplings[6]) == np.sign(couplings[0] - couplings[1])
    assert open_in_lhapdf(tmp_path / "New").uncertainty(new_couplings).errsymm == pytest.approx(
        old_error if is_limited else fitted.error, rel=1e-3
    )
    # The PDFs follow alpha_s in the variation members, which can add slightly to a limited offset.
    error_ratios = result.uncertainty(members).symmetric / pdf.uncertainty(members).symmetric
    assert error_ratios.max() < (1.02 if is_limited else 1)


def test_extrapolated_alpha_s_is_flagged(tmp_path):
    pdf = write_alpha_s_set(tmp_path / "Toy", 90)
    members = pdf.xf(21, [0.001, 0.02, 0.2], 10)
    members[5:] = np.outer([0.99, 1.01], members[0])
    data = pr.Dataset(1.05 * members[0], members, uncorrelated=0.01 * members[0])
    verdict = pr.profile(pdf.prior(100), data, parameters=[pr.Parameter.alpha_s(pdf)]).verdict
    assert any("fitted alpha_s lies 5 times" in reason for reason in verdict.reasons)


def test_command_with_fitted_alpha_s_does_not_inflate_gluon(
    command, cases, real_sets, tmp_path, open_in_lhapdf
):
    case, name = cases / "atlas-wz-7tev-2010_CT18NNLO", "PDF4LHC21_40_pdfas"
    inputs = "--pdf", name, "--data", case / "data.csv", "--theory", case / f"predictions_{name}.csv"
    command("profile", *inputs, "--delta-chi2", 100, "--fit-alpha-s", "--name", "New", "--out", tmp_path)
    pdf = pr.PDFSet(name)
    gluon, error = pdf.xf(21, 0.01, 10), compute_lhapdf_error(open_in_lhapdf(tmp_path / "New"))
    assert error == pytest.approx(pr.load(tmp_path).uncertainty(gluon, ONE_SIGMA).symmetric, rel=1e-4)
    assert error < 1.1 * pdf.uncertainty(gluon).symmetric
