"""A card with four sets and its report, against the same card with one."""

import copy
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import yaml

from installation import install_command
from timing import Comparison, Inputs

CARD = Path(__file__).resolve().parent.parent / "examples/cards/atlas-w.yaml"


def build_comparisons(inputs: Inputs) -> Iterator[Comparison]:
    card = yaml.safe_load(CARD.read_text().replace("../../../shared/data/cases", str(inputs.cases.resolve())))
    card |= {"pdf": [str(inputs.sets / name) for name in card["pdf"]], "out": "several-sets"}
    cards = {"four": card, "one": copy.deepcopy(card) | {key: card[key][0] for key in ("pdf", "set_legend")}}
    del cards["one"]["delta_chi2"], cards["one"]["datasets"][0]["allow_fitted"]  # they are for other sets
    jobs = {}
    for name, content in cards.items():
        file = inputs.temporary_directory / f"{name}.yaml"
        file.write_text(yaml.safe_dump(content))
        command = [install_command(), "run", file]
        jobs[name] = partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
    yield Comparison(
        "The card `atlas-w.yaml` with four sets and its report, whole process",
        jobs["four"],
        {"the same with CT18NNLO alone": jobs["one"]},
        0.5,
        partial(shutil.rmtree, inputs.temporary_directory / card["out"]),
    )
