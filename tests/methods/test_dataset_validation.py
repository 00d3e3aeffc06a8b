"""Every method in Python rejects the combinations of data sets that the command rejects."""

import numpy as np
import pytest

import pdfreweight as pr
import toys

METHODS = {
    "profile": pr.profile,
    "reweight": lambda prior, datasets: pr.reweight(prior, datasets, replicas=100),
    "ProfiledChi2": pr.ProfiledChi2,
    "tensions": pr.studies.tensions,
    "compare_methods": pr.studies.compare_methods,
}
PREDICTIONS = np.array([[10.0, 20, 30], [11, 21, 29], [9, 19.5, 31]])


@pytest.fixture(params=METHODS)
def method(request):
    return METHODS[request.param]


def test_repeated_points_are_rejected(method):
    dataset = pr.Dataset([10.5, 21, 29], PREDICTIONS, uncorrelated=[1, 2, 3])
    reordered = pr.Dataset([29, 10.5], PREDICTIONS[:, [2, 0]], uncorrelated=[3, 1])
    for other in dataset, reordered:
        with pytest.raises(pr.InputError, match="count twice"):
            method(pr.Prior(1, 1), [dataset, other])


def test_identical_asimov_data_add_their_information():
    prior, asimov = pr.Prior(1, 1), pr.pseudodata(PREDICTIONS, relative_error=0.1)
    expected = pr.profile(prior, asimov.replace(weight=2)).covariance
    assert pr.profile(prior, [asimov, asimov]).covariance == pytest.approx(expected)


def test_numbered_columns_of_different_files_are_rejected(method, tmp_path):
    (tmp_path / "a.csv").write_text("value,stat,sys1\n10,1,1\n21,1,1\n30,1,1\n")
    (tmp_path / "b.csv").write_text("value,stat,sys1,sys2\n11,1,1,2\n20,1,1,2\n32,1,1,2\n")
    datasets = [
        pr.read_measurement(tmp_path / name).with_predictions(PREDICTIONS) for name in ("a.csv", "b.csv")
    ]
    with pytest.raises(pr.InputError, match="'sys1' would be one nuisance"):
        method(pr.Prior(1, 1), datasets)
    named_explicitly = [dataset.replace(origin=None) for dataset in datasets]
    assert pr.profile(pr.Prior(1, 1), named_explicitly).nuisances.names.count("sys1") == 1


def test_data_that_the_set_contains_are_rejected(method, tmp_path):
    toys.write_set(tmp_path / "Toy")
    pdf = pr.PDFSet(tmp_path / "Toy")
    dataset = toys.make_gluon_dataset(pdf)
    table = np.column_stack([dataset.values, dataset.uncorrelated])
    np.savetxt(tmp_path / "data.csv", table, delimiter=",", header="value,stat", comments="")
    np.save(tmp_path / "theory.npy", dataset.predictions)
    files = {"data": tmp_path / "data.csv", "theory": tmp_path / "theory.npy"}
    result = pr.run_analysis({"pdf": pdf.path, "delta_chi2": 4, "datasets": [files], "out": tmp_path / "out"})
    updated_prior = pr.PDFSet(tmp_path / "out" / result.written_set).prior()
    with pytest.raises(pr.InputError, match="already added to Toy_profiled"):
        method(updated_prior, dataset.replace(predictions=result.apply(dataset.predictions)))
