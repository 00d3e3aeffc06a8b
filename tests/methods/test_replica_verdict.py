"""The tests of coverage, shape and linearity in the verdict on a profiled replica set."""

import pickle
import re

import numpy as np
import pytest

import pdfreweight as pr
from command_inputs import run_and_read_record
from conftest import require_pineappl


def prepend_mean(replicas):
    return np.vstack([replicas.mean(axis=0), replicas])


def profile_members(members, values, errors, **prior_options):
    prior = pr.Prior(error_type="replicas", n_members=len(members), **prior_options)
    return pr.profile(prior, pr.Dataset(values, members, uncorrelated=errors))


def find_reasons(result, text):
    return [reason for reason in result.verdict.reasons if text in reason]


def run_gaussian_toys(replica_count, direction_count, point_count, error, toy_count=30):
    """Return the results, and the rms pull of the fitted predictions."""
    rng = np.random.default_rng(direction_count)
    slopes = rng.normal(size=(direction_count, point_count)) / np.sqrt(direction_count)
    results, pulls = [], []
    for _ in range(toy_count):
        draws = 50 + rng.normal(size=(replica_count + 1, direction_count)) @ slopes
        truth, members = draws[0], prepend_mean(draws[1:])
        results.append(profile_members(members, truth + error * rng.normal(size=point_count), error))
        new = results[-1].uncertainty(members)
        pulls.append((new.central - truth) / new.symmetric)
    return results, np.sqrt(np.mean(np.square(pulls)))


@pytest.mark.parametrize("sizes", [(60, 200, 60, 0.5), (40, 100, 80, 1.0)])
def test_leave_one_out_pull_matches_toys(sizes):
    results, pull = run_gaussian_toys(*sizes)
    reasons = [reason for result in results for reason in find_reasons(result, "too few")]
    assert len(reasons) == len(results)
    estimates = [float(re.search(r"rms pull is (\S+)", reason)[1]) for reason in reasons]
    assert pull > 1.3
    assert np.mean(estimates) == pytest.approx(pull, rel=0.1)


@pytest.mark.parametrize("sizes", [(100, 4, 50, 0.01), (100, 8, 6, 2.0), (40, 2, 3, 1.0)])
def test_gaussian_replicas_with_few_constrained_directions_pass(sizes):
    results, pull = run_gaussian_toys(*sizes, toy_count=60)
    assert pull < 1.2
    for text in ("too few", "not Gaussian:", "not linear"):
        assert not any(find_reasons(result, text) for result in results)


@pytest.mark.parametrize("delta_chi2", [1, 9])
@pytest.mark.parametrize("distribution", ["bimodal", "lognormal"])
def test_non_gaussian_direction_is_detected_among_gaussian_ones(distribution, delta_chi2):
    rng = np.random.default_rng(0)
    coordinates = rng.normal(size=(400, 3))
    if distribution == "bimodal":
        coordinates[:, 1] = np.where(rng.uniform(size=400) < 0.3, 2, 0) + 0.1 * coordinates[:, 1]
    else:
        coordinates[:, 1] = np.exp(1.2 * coordinates[:, 1])
    slopes = np.array([[0.3, 0.1, 0, 0.2], [1, -1, 1, 0.5], [0, 0.2, 0.3, -0.1]])
    members, errors = prepend_mean(10 + coordinates @ slopes), 1.2 / np.sqrt(delta_chi2)
    result = profile_members(members, np.full(4, 10.0), errors, delta_chi2=delta_chi2)
    assert find_reasons(result, "not Gaussian:")


@pytest.mark.parametrize(
    ("observable", "is_linear"),
    [(lambda a, b: a / b, False), (lambda a, b: a * a, False), (lambda a, b: a - 3 * b, True)],
)
def test_member_zero_reveals_non_linear_table(command, tmp_path, observable, is_linear):
    pdfs = prepend_mean(1 + 0.2 * np.random.default_rng(1).normal(size=(100, 2)))
    members = observable(*pdfs.T)[:, None] * [1, 2]
    np.save(tmp_path / "theory.npy", members)
    (tmp_path / "data.csv").write_text("value,stat\n" + "".join(f"{1.1 * y},0.02\n" for y in members[0]))
    inputs = "--data", tmp_path / "data.csv", "--theory", tmp_path / "theory.npy"
    record = run_and_read_record(command, tmp_path / "out", "profile", "--error-type", "replicas", *inputs)
    assert any("not linear" in reason for reason in record["verdict"]["reasons"]) != is_linear


@pytest.mark.parametrize(("observable", "is_linear"), [("a / b", False), ("a + b", True)])
def test_grids_evaluate_new_replicas(real_sets, tmp_path, observable, is_linear):
    require_pineappl()
    from theory.test_grids import write_filled_grid

    for seed, name in enumerate("ab"):
        write_filled_grid(tmp_path / f"{name}.pineappl.lz4", hadrons=(2212,), seed=seed)
    pdf, grids = pr.PDFSet("NNPDF30_nlo_as_0118"), [f"{n}={tmp_path / n}.pineappl.lz4" for n in "ab"]
    values = pr.predict(pdf, grids, observable=observable)[5]
    (tmp_path / "data.csv").write_text("value,stat\n" + "".join(f"{y},{1e-5 * y}\n" for y in values))
    data = pr.read_dataset(tmp_path / "data.csv", grids, pdf=pdf, observable=observable)
    result = pr.profile(pdf.prior(), data)
    reasons = find_reasons(result, "predictions differ")
    assert bool(reasons) != is_linear
    if reasons:
        result.write(pdf, tmp_path / "New")
        written = pr.predict(pr.PDFSet(tmp_path / "New"), grids, observable=observable)[1:].mean(axis=0)
        deviation = np.abs((written - result.datasets[0].theory_after) / (1e-5 * values)).max()
        assert float(re.search(r"up to (\S+) sigma", reasons[0])[1]) == pytest.approx(deviation, rel=0.05)

        (tmp_path / "a.pineappl.lz4").unlink()
        assert find_reasons(pr.profile(pdf.prior(), pickle.loads(pickle.dumps(data))), "member 0")
