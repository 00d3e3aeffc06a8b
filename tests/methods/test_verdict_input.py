"""The verdict's first question: is the input sane?"""

import json

import numpy as np
import pytest

import pdfreweight as pr

METHODS = [pr.profile, lambda prior, data: pr.reweight(prior, data, replicas=40000)]
parametrize_method = pytest.mark.parametrize("method", METHODS, ids=["profile", "reweight"])


class Toy:
    """Predictions near 100 with a PDF uncertainty of 1, and consistent data with an uncertainty of 2."""

    def __init__(self, point_count=60, eigenvector_count=16):
        self.rng = np.random.default_rng(1)
        self.central = np.linspace(120, 80, point_count)
        self.slopes = self.rng.normal(size=(eigenvector_count, point_count)) / np.sqrt(eigenvector_count)
        self.noise = 2 * self.rng.normal(size=point_count)
        self.values = self.central + self.noise
        self.symmetric = np.vstack([self.central, self.central + self.slopes])
        self.pairs = np.vstack([self.central, self.central + np.kron(self.slopes, [[1], [-1]])])
        self.prior = pr.Prior(eigenvector_count, 1, error_type="symmhessian")

    def split_dataset(self, values, part_count, **arguments):
        return [
            pr.Dataset(values[rows], self.symmetric[:, rows], **{"uncorrelated": 2} | arguments)
            for rows in np.array_split(np.arange(len(values)), part_count)
        ]


@pytest.fixture
def run_profile_command(command, tmp_path):
    def run_command(values, uncertainty, members, error_type, status=0):
        table = np.column_stack([values, np.broadcast_to(uncertainty, len(values))])
        np.savetxt(tmp_path / "data.csv", table, delimiter=",", header="value,stat", comments="")
        np.save(tmp_path / "members.npy", members)
        inputs = "--data", tmp_path / "data.csv", "--theory", tmp_path / "members.npy"
        options = "--error-type", error_type, "--delta-chi2", 1, "--out", tmp_path / "out", "--overwrite"
        output = command("profile", *inputs, *options, status=status)
        return output if status else json.loads((tmp_path / "out/result.json").read_text())["verdict"]

    return run_command


@parametrize_method
def test_consistent_toy_is_reliable(method):
    toy = Toy()
    assert method(toy.prior, toy.split_dataset(toy.values, 3)).verdict.reasons == []


@parametrize_method
@pytest.mark.parametrize("factor", [1e6, 1000, 10, 0.01, 1e-9])
def test_dataset_in_other_units_is_rejected_by_name(method, factor):
    toy = Toy()
    valid = pr.Dataset(toy.values[:50], toy.symmetric[:, :50], uncorrelated=2)
    invalid = pr.Dataset(factor * toy.values[50:], toy.symmetric[:, 50:], uncorrelated=2 * factor, name="W")
    with pytest.raises(pr.InputError, match=r"'W' are about .* times their predictions.* units"):
        method(toy.prior, [valid, invalid])


def test_command_rejects_other_units(run_profile_command):
    toy = Toy(point_count=1)
    message = run_profile_command(toy.values, 15, toy.pairs / 1000, "hessian", status=2)
    assert "--theory-scale" in message


def test_large_ratio_is_accepted_where_uncertainties_or_a_parameter_explain_it():
    toy = Toy()
    near_zero = pr.Dataset(toy.noise, toy.symmetric / 1e4, uncorrelated=2)
    assert pr.profile(toy.prior, near_zero).verdict.trust == "reliable"
    shape = pr.Dataset(10 * toy.values, toy.symmetric, uncorrelated=20)
    scale = pr.Parameter("scale", 1, templates={1: toy.central, 2: 2 * toy.central}, relative=True)
    assert pr.profile(toy.prior, shape, parameters=[scale]).verdict.trust == "reliable"
    tilt = pr.Parameter(
        "tilt", 0, templates={0: toy.central, 1: toy.central + np.linspace(-1, 1, 60)}, prior=(0, 1)
    )
    with pytest.raises(pr.InputError, match="units"):
        pr.profile(toy.prior, shape, parameters=[tilt])


@parametrize_method
@pytest.mark.parametrize("part_count", [1, 4, 60])
@pytest.mark.parametrize(("uncertainty", "expected"), [(20, "is only"), (1.2, "do not explain")])
def test_wrong_uncertainties_are_found_for_any_grouping(method, part_count, uncertainty, expected):
    toy = Toy()
    verdict = method(toy.prior, toy.split_dataset(toy.values, part_count, uncorrelated=uncertainty)).verdict
    assert verdict.trust == "caution"
    assert any(expected in reason for reason in verdict.reasons)


def test_command_reports_chi2_near_zero(run_profile_command):
    toy = Toy()
    assert "is only" in run_profile_command(toy.values, 200, toy.pairs, "hessian")["reasons"][0]


@pytest.mark.parametrize("member", [0, 3])
def test_rounded_asimov_data_are_reliable(member):
    toy = Toy()
    datasets = toy.split_dataset(toy.symmetric[member].round(2), 2)
    assert pr.profile(toy.prior, datasets).verdict.trust == "reliable"


@pytest.mark.parametrize("part_count", [1, 300])
def test_single_outlier_is_found_for_any_grouping(part_count):
    toy = Toy(point_count=300)
    toy.values[7] = toy.central[7] + 14
    verdict = pr.profile(toy.prior, toy.split_dataset(toy.values, part_count)).verdict
    expected = "point 8 of the data set" if part_count == 1 else "point 1 of data set 8"
    assert verdict.trust == "caution"
    assert any(expected in reason for reason in verdict.reasons)


@parametrize_method
@pytest.mark.parametrize("part_count", [1, 3])
@pytest.mark.parametrize(
    ("sigmas", "systematic_count", "is_named"), [(-7, 1, True), (3.8, 1, True), (3.8, 100, False)]
)
def test_shifted_systematic_is_named_allowing_for_their_number(
    method, part_count, sigmas, systematic_count, is_named
):
    toy = Toy(point_count=300)
    systematics = np.column_stack([np.full(300, 3), 1e-3 * toy.rng.normal(size=(300, systematic_count - 1))])
    names = ["atlas_lumi", *(f"atlas_{index}" for index in range(1, systematic_count))]
    datasets = [
        pr.Dataset(
            toy.values[rows] + 3 * sigmas,
            toy.symmetric[:, rows],
            uncorrelated=2,
            correlated=systematics[rows],
            source_names=names,
        )
        for rows in np.split(np.arange(300), part_count)
    ]
    assert (
        any("'atlas_lumi' by" in reason for reason in method(toy.prior, datasets).verdict.reasons) == is_named
    )


@parametrize_method
@pytest.mark.parametrize(
    ("error_type", "offset"), [("symmhessian", 3), ("symmhessian", -1), ("hessian", -3), ("hessian", 0.1)]
)
def test_common_offset_of_error_members_is_unreliable(method, error_type, offset):
    toy = Toy()
    members = toy.pairs if error_type == "hessian" else toy.symmetric
    members[0] += offset
    data = pr.Dataset(toy.values, members, uncorrelated=2)
    verdict = method(pr.Prior(16, 1, error_type=error_type), data).verdict
    assert verdict.trust in ("unreliable", "unusable")  # the inflated uncertainty also lowers N_eff
    assert any("central member" in reason for reason in verdict.reasons)


@pytest.mark.parametrize("error_type", ["symmhessian", "hessian"])
@pytest.mark.parametrize(("point_count", "mean_offset"), [(1, 0), (20, 0.002)])
def test_replicas_declared_as_eigenvectors_are_unreliable(
    run_profile_command, error_type, point_count, mean_offset
):
    toy = Toy(point_count, eigenvector_count=100)
    replicas = toy.central + 10 * toy.slopes
    members = np.vstack([replicas.mean(axis=0) + mean_offset, replicas])
    verdict = run_profile_command(toy.values, 2, members, error_type)
    assert verdict["trust"] == "unreliable"
    assert "error_type=replicas" in verdict["reasons"][0]


@pytest.mark.parametrize("error_type", ["symmhessian", "replicas"])
def test_pairs_declared_as_independent_members_are_reported(error_type):
    toy = Toy()
    data = pr.Dataset(toy.values, toy.pairs, uncorrelated=2)
    assert "error_type=hessian" in pr.profile(pr.Prior(32, 1, error_type=error_type), data).verdict.reasons[0]


@pytest.mark.parametrize("point_count", [1, 10])
def test_member_patterns_are_rare_in_true_hessian_sets(point_count):
    rng = np.random.default_rng(0)
    report_count = 0
    for eigenvector_count in rng.integers(2, 60, 500):
        members = 100 + np.vstack([np.zeros(point_count), rng.normal(size=(eigenvector_count, point_count))])
        data = pr.Dataset(members[0], members, uncorrelated=1)
        prior = pr.Prior(int(eigenvector_count), 1, error_type="symmhessian")
        report_count += len(pr.profile(prior, data).verdict.reasons)
    assert report_count <= 2
