"""Reading and updating the `observables` of a `ProfileConfig`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.formats.files import get_stem
from pdfreweight.methods.weighted_slopes import compute_asymmetric_uncertainty
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.provenance import describe_file
from pdfreweight.pipeline.config import ProfileConfig
from pdfreweight.pipeline.datasets import read_epump_predictions
from pdfreweight.pipeline.option_groups import ObservableConfig
from pdfreweight.results.observable_update import ObservableUpdate
from pdfreweight.results.profile_result import ProfileResult
from pdfreweight.theory.predictions import read_theory, uses_dis


class Observable(NamedTuple):
    name: str
    path: str
    members: Floats


def load_observables(
    config: ProfileConfig, datasets: Sequence[Dataset], pdf: PDFSet | None
) -> list[Observable]:
    # An ePump input lists its data sets as observables too, and their files are parsed only once.
    parsed = {
        (entry.theory[0], entry.epump_shape): dataset.predictions
        for entry, dataset in zip(config.datasets, datasets, strict=False)
        if entry.epump_shape
    }

    def read_members(entry: ObservableConfig) -> Floats:
        if uses_dis(entry.theory):
            raise InputError(
                "an entry of `observables` takes no kinematics for `theory=dis`; write its predictions to a "
                "file with 'pdfreweight predict dis', and give that file"
            )
        if not entry.epump_shape:
            return read_theory(entry.theory, pdf).values
        members = parsed.get((entry.theory, entry.epump_shape))
        return read_epump_predictions(entry.theory, entry.epump_shape) if members is None else members

    return [
        Observable(entry.label or get_stem(Path(entry.theory)), entry.theory, read_members(entry))
        for entry in config.observables
    ]


def add_observables(result: ProfileResult, observables: Sequence[Observable], keep_asymmetry: bool) -> None:
    result.inputs["observables"] = [describe_file(observable.path).to_record() for observable in observables]
    result.observables = [
        ObservableUpdate(
            name,
            result.prior.uncertainty(members),
            compute_asymmetric_uncertainty(result, members)
            if keep_asymmetry
            else result.uncertainty(members),
        )
        for name, _, members in observables
    ]
