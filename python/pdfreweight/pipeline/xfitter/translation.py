"""From an xFitter steering file or output directory to a `RunConfig`."""

import os
from pathlib import Path
from typing import Any

from pdfreweight.errors import InputError
from pdfreweight.formats.xfitter.output_files import find_member_files, read_member_predictions
from pdfreweight.formats.xfitter.shift_model import ShiftModel
from pdfreweight.formats.xfitter.steering import Steering, read_steering, resolve_input_path
from pdfreweight.formats.xfitter.steering_data import read_steering_data
from pdfreweight.pipeline.config import RunConfig
from pdfreweight.pipeline.xfitter.external_fit import REPLICA_OPTIONS
from pdfreweight.pipeline.xfitter.options import XfitterOptions


def translate_xfitter_input(path: str | os.PathLike[str], **options: Any) -> RunConfig:
    """The run that an xFitter steering file or output directory describes, for `run_analysis`.

    `options` are those of `pdfreweight xfitter`: `pdf`, `error_type`, `delta_chi2`, `theory`, `approx`,
    `scale_pdfs`, `members`, `weights`, `n_unweighted`, `force`, `allow_fitted`, and the output options
    such as `out`.
    """
    xfitter_options = XfitterOptions(**options)
    keys = xfitter_options.to_dict()
    if xfitter_options.pdf is None:
        xfitter_options.reject_options("without `pdf`", "error_type")
    if os.path.isdir(path):
        if xfitter_options.pdf is None:
            raise InputError(
                f"{path} is a directory; to make a set from it, give the original set with `pdf`"
            )
        xfitter_options.reject_options("for an output directory", "theory", "members", "allow_fitted")
        return RunConfig(method="convert", kind="fitted", xfitter_output=path, **keys)

    steering = read_steering(Path(path))
    dataset: dict[str, Any] = {
        "data": path,
        "steering": True,
        "allow_fitted": keys.pop("allow_fitted", False),
    }
    if xfitter_options.members is None:
        xfitter_options.reject_options("without `members`", *REPLICA_OPTIONS)
        theory_paths = keys.pop("theory", None) or _find_theory_files(steering)
        dataset |= {"theory": theory_paths, "scale_pdfs": keys.pop("scale_pdfs", None)}
        return RunConfig(method="profile", datasets=[dataset], **keys)
    xfitter_options.reject_options("with `members`", "theory", "scale_pdfs")
    if keys.pop("approx", "quadratic" if steering.is_asymmetric else "linear") == "quadratic":
        _reject_asymmetric_systematics(steering, Path(xfitter_options.members))
    dataset["theory"] = keys.pop("members")
    return RunConfig(method="reweight", datasets=[dataset], **keys)


def _find_theory_files(steering: Steering) -> list[Path]:
    for index, data_path in enumerate(steering.data_paths):
        if index not in steering.theory_names:
            raise InputError(
                f"{steering.path}: &InTheory has no file for {data_path}, and none is computed here. "
                "Add it, or give xFitter's theo_NN.dat with `theory`, or its replicas with `members`."
            )
    names = (steering.theory_names[index] for index in range(len(steering.data_paths)))
    return [resolve_input_path(name, steering.path) for name in names]


def _reject_asymmetric_systematics(steering: Steering, member_directory: Path) -> None:
    steering_data = read_steering_data(steering)
    central_prediction = read_member_predictions(find_member_files(member_directory)[0], steering_data.values)
    if ShiftModel(steering_data, central_prediction).collect_even_parts():
        raise InputError(
            "for replicas, asymmetric systematics are symmetrised; accept that with `approx=linear`"
        )
