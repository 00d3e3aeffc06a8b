"""A written set records the points that it contains, and a result the set that it is for."""

import pickle
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys


@pytest.fixture
def pdf(tmp_path):
    return pr.PDFSet(toys.write_set(tmp_path / "Toy"))


def make_dataset(pdf, values, points=slice(None), error=0.03):
    """Predictions that are scaled to the values, so that any values fit."""
    gluon = pdf.xf(21, np.geomspace(0.01, 0.3, len(values)), 10)
    predictions = 1.001 * gluon / gluon[0] * values
    return pr.Dataset(values[points], predictions[:, points], uncorrelated=error * values[points])


def write_set(result, pdf, directory):
    result.write(pdf, directory)
    return pr.PDFSet(directory)


PRECISE = np.random.default_rng(0).uniform(1, 2, 12)
ROUNDED = np.array([1.1, 1.5, 1.3, 1.9, 1.2, 1.7, 1.6, 1.4, 2.1, 2.5, 2.3, 2.9])


@pytest.mark.parametrize("values", [PRECISE, ROUNDED], ids=["precise", "rounded"])
@pytest.mark.parametrize(
    ("points", "error"),
    [(slice(None), 0.03), (slice(3, 5), 0.03), (slice(None, None, -2), 0.03), (slice(None), 0.04)],
    ids=["same", "cut", "reordered", "other uncertainties"],
)
def test_added_points_are_rejected_by_every_method(pdf, tmp_path, values, points, error):
    updated = write_set(pr.profile(pdf.prior(4), make_dataset(pdf, values)), pdf, tmp_path / "New")
    dataset, prior = make_dataset(updated, values, points, error), pickle.loads(pickle.dumps(updated.prior()))
    for method in pr.profile, pr.reweight, pr.ProfiledChi2, pr.studies.tensions:
        with pytest.raises(pr.InputError, match="already added to New"):
            method(prior, dataset)


def test_record_survives_conversions_and_later_fits(command, pdf, tmp_path):
    pr.reweight(pdf.prior(4), make_dataset(pdf, PRECISE), replicas=5000).save(tmp_path / "run")
    replicas = write_set(pr.load(tmp_path / "run"), pdf, tmp_path / "Replicas")
    hessian = write_set(pr.convert.to_hessian(replicas), replicas, tmp_path / "Hessian")
    last = write_set(pr.profile(hessian.prior(1), make_dataset(hessian, ROUNDED)), hessian, tmp_path / "Last")
    dataset = make_dataset(last, PRECISE)
    table = np.column_stack([dataset.values, dataset.uncorrelated])
    np.savetxt(tmp_path / "data.csv", table, delimiter=",", header="value,stat", comments="")
    np.save(tmp_path / "theory.npy", dataset.predictions)
    inputs = "--data", tmp_path / "data.csv", "--theory", tmp_path / "theory.npy", "--cut", "point == 4"
    assert "already added" in command(
        "profile", "--pdf", last.path, *inputs, "--out", tmp_path / "out", status=2
    )


def test_disjoint_and_coinciding_points_are_accepted(pdf, tmp_path):
    updated = write_set(pr.profile(pdf.prior(4), make_dataset(pdf, ROUNDED, slice(6))), pdf, tmp_path / "New")
    other_experiment = np.array([3.1, 1.5, 3.3, 3.4, 1.2, 3.6])
    for dataset in make_dataset(updated, ROUNDED, slice(6, None)), make_dataset(updated, other_experiment):
        assert pr.profile(updated.prior(), dataset).n_data == 6


def test_removed_points_can_be_added_again_but_not_removed_twice(pdf, tmp_path):
    added = write_set(
        pr.profile(pdf.prior(4), make_dataset(pdf, PRECISE, error=1), "linear"), pdf, tmp_path / "Added"
    )
    removal = pr.profile(added.prior(), make_dataset(added, PRECISE, error=1), remove=True)
    removed = write_set(removal, added, tmp_path / "Removed")
    assert pr.profile(removed.prior(), make_dataset(removed, PRECISE, error=1)).n_data == 12
    with pytest.raises(pr.InputError, match="already removed from Removed"):
        pr.profile(removed.prior(), make_dataset(removed, PRECISE, error=1), remove=True)


def test_large_fit_records_a_bounded_sample(pdf, tmp_path, open_in_lhapdf):
    values = np.random.default_rng(1).uniform(1, 2, 50_000)
    updated = write_set(pr.profile(pdf.prior(4), make_dataset(pdf, values)), pdf, tmp_path / "New")
    assert (tmp_path / "New/New.info").stat().st_size < 50_000
    assert open_in_lhapdf(updated.path).size == 5
    with pytest.raises(pr.InputError, match="already added"):
        pr.profile(updated.prior(), make_dataset(updated, values, slice(20_000, 21_000)))
    assert pr.profile(updated.prior(), make_dataset(updated, values + 1)).n_data == 50_000


@pytest.mark.parametrize("operation", ["profile", "reweight", "convert"])
def test_result_is_written_only_with_its_set_or_a_copy(pdf, tmp_path, operation):
    if operation == "convert":
        result = pr.convert.to_symmetric(pdf)
    else:
        result = getattr(pr, operation)(pdf.prior(4), make_dataset(pdf, PRECISE))
    result.save(tmp_path / "run")
    shutil.copytree(pdf.path, tmp_path / "edited/Toy")
    shutil.copy(pdf.path / "Toy_0001.dat", tmp_path / "edited/Toy/Toy_0003.dat")
    for each in result, pr.load(tmp_path / "run"):
        with pytest.raises(pr.InputError, match="computed for the members of Toy"):
            each.write(tmp_path / "edited/Toy", tmp_path / "New")
    pdf.write(tmp_path / "Renamed")
    result.write(tmp_path / "Renamed", tmp_path / "New")
    assert_allclose(pr.PDFSet(tmp_path / "New").xf(21, 0.1, 10), result.apply(pdf.xf(21, 0.1, 10)), rtol=1e-7)


def test_nuclear_baseline_counts_as_an_uncertainty_by_default(command, real_sets, tmp_path):
    lead = pr.PDFSet("EPPS21nlo_CT18Anlo_Pb208")
    gluon = lead.xf(21, np.geomspace(0.01, 0.3, 8), 100)
    values, errors = 1.01 * gluon[0], 0.004 * gluon[0]
    slopes = (gluon[49::2] - gluon[50::2]) / 20  # the baseline's tolerance is 100
    expected = (gluon[0] - values) @ np.linalg.solve(
        np.diag(errors**2) + slopes.T @ slopes, gluon[0] - values
    )

    dataset = pr.Dataset(values, gluon, uncorrelated=errors)
    assert pr.profile(lead.prior(), dataset).chi2_before == pytest.approx(expected)
    assert pr.reweight(lead.prior(), dataset, replicas=1000).chi2_before == pytest.approx(expected)
    assert pr.profile(lead.prior(baseline="fixed"), dataset).chi2_before == pytest.approx(8 * 2.5**2)
    joint = pr.JointPrior(lead.prior())
    assert pr.profile(joint, dataset.replace(predictions=joint.combine(gluon))).chi2_before == pytest.approx(
        expected
    )

    np.savetxt(
        tmp_path / "data.csv",
        np.column_stack([values, errors]),
        delimiter=",",
        header="value,stat",
        comments="",
    )
    np.save(tmp_path / "theory.npy", gluon[:49])
    inputs = "--pdf", lead.name, "--data", tmp_path / "data.csv", "--theory", tmp_path / "theory.npy"
    assert "--baseline fixed" in command("profile", *inputs, "--out", tmp_path / "out", status=2)
