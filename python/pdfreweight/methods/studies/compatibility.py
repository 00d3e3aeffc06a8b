"""Whether data sets are compatible with the prior and with each other."""

from typing import NamedTuple

from pdfreweight import _core
from pdfreweight.execution import execution_context
from pdfreweight.methods.validation import validate_datasets
from pdfreweight.model.dataset import Datasets, get_core_datasets
from pdfreweight.model.prior import Prior
from pdfreweight.results.summary import get_dataset_labels


class Tension(NamedTuple):
    name: str
    against: str  # "prior", or "prior and other data"
    chi2: float
    n_points: int
    p_value: float


def tensions(prior: Prior, datasets: Datasets) -> list[Tension]:
    """Whether the data agree with the prior and with each other, with the PDF uncertainty included."""
    dataset_list = validate_datasets(prior, datasets)
    with execution_context as execution:
        tests = _core.tensions(prior._core_prior, get_core_datasets(dataset_list), execution)
    labels = get_dataset_labels(dataset.name for dataset in dataset_list)
    rows = [(label, "prior", test) for label, test in zip(labels, tests.with_prior, strict=True)]
    if len(dataset_list) > 1:
        rows += [
            (label, "prior and other data", test)
            for label, test in zip(labels, tests.with_others, strict=True)
        ]
        rows.append(("all data", "prior", tests.total))
    return [Tension(label, against, test.chi2, test.n_points, test.p_value) for label, against, test in rows]
