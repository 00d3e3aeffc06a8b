"""Construction and validation of a `RunConfig`."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import pdfreweight as pr

DATASETS = [{"data": "a.csv", "theory": "b.csv"}]


def test_text_and_typed_values_give_equal_configs():
    from_text = pr.RunConfig(
        **{"Method": "Reweight", "delta-chi2": ".5", "replicas": "1e5", "force": "yes", "study": "impact"},
        datasets=[{"data": "a.csv", "theory": {"wp": "b.csv"}, "table": 1}],
    )
    typed = pr.RunConfig(
        method="reweight",
        delta_chi2=np.float64(0.5),
        replicas=100_000,
        force=True,
        study=["impact"],
        seed=None,
        datasets=({"data": [Path("a.csv")], "theory": ["wp=b.csv"], "table": ["1"]},),
    )
    assert from_text == typed
    assert hash(from_text) == hash(typed)
    assert (typed.method, typed.replicas, typed.delta_chi2, typed.datasets[0].table) == (
        "reweight",
        100_000,
        0.5,
        ("1",),
    )


def test_config_is_immutable_and_replace_validates():
    config = pr.RunConfig(pdf="CT14nlo", datasets=DATASETS)
    with pytest.raises(AttributeError):
        config.approx = "linear"
    with pytest.raises(AttributeError):
        config.datasets[0].weight = 2
    changed = config.replace(approx="linear", pdf=None)
    assert (config.approx, config.pdf, changed.approx, changed.pdf) == (None, "CT14nlo", "linear", None)
    with pytest.raises(pr.InputError, match="did you mean 'linear'"):
        config.replace(approx="linaer")


@pytest.mark.parametrize(
    "options",
    [
        {
            "pdf": "CT14nlo",
            "out": "x",
            "scan_weight": [1, 2],
            "datasets": [DATASETS[0] | {"cuts": "x > 1", "xi_r": 2}],
        },
        {"method": "convert", "kind": "rescaled", "pdf": "CT14nlo", "confidence_level": 68},
    ],
)
def test_config_round_trips(options):
    config = pr.RunConfig(**options)
    assert isinstance(config, pr.RunConfig)
    for duplicate in (
        pickle.loads(pickle.dumps(config)),
        copy.deepcopy(config),
        pr.RunConfig(**config.to_dict()),
    ):
        assert duplicate == config
        assert type(duplicate) is type(config)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "profil"}, "did you mean 'profile'"),
        ({"method": "convert", "kind": "hesian"}, "did you mean 'hessian'"),
        ({"replicas": 10}, "unknown key 'replicas'"),
        ({"output": "directory"}, "unknown key 'output'"),
        ({"method": "reweight", "replicas": 1.5}, "`replicas` is 1.5; it must be a whole number"),
        ({"method": "reweight", "seed": -1}, "`seed` is -1"),
        ({"delta_chi2": "ten"}, "`delta_chi2` is ten; it must be a number"),
        ({"delta_chi2": True}, "`delta_chi2` is True"),
        ({"q": float("nan")}, "`q` is nan; it must be positive and finite"),
        ({"datasets": []}, "`datasets` is required"),
        ({"datasets": ["a.csv"]}, "data set 1: expected keys with values"),
        ({"datasets": [*DATASETS, {"data": "c.csv"}]}, "data set 2: `theory` is required"),
        ({"datasets": [DATASETS[0] | {"describing": True}]}, "unknown key 'describing'"),
    ],
)
def test_invalid_option_is_rejected_on_construction(options, message):
    with pytest.raises(pr.InputError, match=message):
        pr.RunConfig(**{"datasets": DATASETS} | options)
