"""steering.txt: the files, the cuts and the definition of chi2."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight._text import find_similar_names
from pdfreweight.errors import InputError
from pdfreweight.formats.files import check_unique_paths
from pdfreweight.formats.xfitter.column_names import Systematic
from pdfreweight.formats.xfitter.namelist import NamelistFile, NamelistGroup
from pdfreweight.formats.xfitter.table import Table

W2_OFFSET = 0.938  # not the squared proton mass, but theory files have the rows that xFitter keeps

CHI2_SETTINGS = {  # the default comes first
    "StatScale": ("Poisson", "NoRescale"),
    "UncorSysScale": ("Linear", "NoRescale", "Poisson"),
    "CorSysScale": ("Linear", "NoRescale", "Poisson"),
    "UncorChi2Type": ("Diagonal", "Matrix"),
    "CorChi2Type": ("Hessian", "Matrix"),
}
GROUP_KEYS = {
    "InFiles": "NInputFiles InputFileNames",
    "InCorr": "NCorrFiles CorrFileNames",
    "InTheory": "InputTheoNames",
    "Cuts": "ProcessName Variable CutValueMin CutValueMax Dataset",
    "Systematics": "ListOfSources ScaleByNameName ScaleByNameFactor PriorScaleName PriorScaleFactor",
    "xFitter": """Chi2SettingsName Chi2Settings Chi2ExtraParam AsymErrorsIterations UseDataSetIndex LDebug
        Chi2MaxError ControlFitSplit pdfRotate iDH_MOD""",
}
UNSUPPORTED_KEYS: dict[str, dict[str, bool | float]] = {  # each with the value that disables it
    "xFitter": {"Chi2MaxError": 1e10, "ControlFitSplit": False, "pdfRotate": False},
    "CovarToNuisance": {"LConvertCovToNui": False},
    "ReduceSyst": {"do_reduce": False},
    "MCErrors": {"lRand": False},
    "lhapdf": {"DataToTheo": False, "nRemovePriors": 0.0, "Scale68": False},
    "chi2scan": {"scan": False, "DataToTheo": False},
}
IGNORED_GROUPS = ("Output", "Scales", "HQScale", "XGrid", "CSOffset", "CCFMFiles")


class Cut(NamedTuple):
    reaction: str
    variable: str
    low: float
    high: float
    indices: set[int]  # of the data sets; empty for all


@dataclass(frozen=True)
class Steering:
    """The defaults are xFitter's."""

    path: Path = Path()
    data_paths: list[Path] = field(default_factory=list)
    theory_names: dict[int, str] = field(default_factory=dict)  # keyed by the index of the data file
    correlation_paths: list[Path] = field(default_factory=list)
    cuts: list[Cut] = field(default_factory=list)
    settings: dict[str, str] = field(
        default_factory=lambda: {key: choices[0] for key, choices in CHI2_SETTINGS.items()}
    )
    extra_parameters: tuple[str, ...] = ()
    is_asymmetric: bool = False
    uses_indices: bool = False
    systematics: list[Systematic] = field(default_factory=list)
    shift_scales: dict[str, float] = field(default_factory=dict)
    prior_scales: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def compute_cut_mask(self, table: Table) -> NDArray[np.bool_]:
        mask, bins = table.flags.copy(), table.bins
        for cut in self.cuts:
            if cut.reaction not in (table.reaction, "DUMMY"):
                continue
            if cut.indices and table.index >= 0 and not self.uses_indices:
                raise InputError(
                    f"{self.path}: a cut names a Dataset, which xFitter takes for a checksum of the file's "
                    "name. To mean IndexDataset, set UseDataSetIndex = true in &xFitter."
                )
            if cut.indices and abs(table.index) not in cut.indices:
                continue
            if cut.variable == "Whad2":
                if not {"Q2", "x"} <= set(bins) or np.any(bins["x"] <= 0):
                    raise InputError(f"{table.path}: the cut on Whad2 needs the Bin columns Q2 and x > 0.")
                mask &= bins["Q2"] * (1 / bins["x"] - 1) + W2_OFFSET >= cut.low
            elif cut.variable in bins:
                mask &= (cut.low <= bins[cut.variable]) & (bins[cut.variable] <= cut.high)
        return mask

    def describe_unused_cuts(self, table: Table) -> list[str]:
        variables = {cut.variable for cut in self.cuts if cut.reaction == table.reaction}
        return [
            f"there is no Bin column {name!r} to cut on"
            for name in sorted(variables - {"Whad2", *table.bins})
        ]


def resolve_input_path(name: str, steering_path: Path) -> Path:
    for directory in (steering_path.parent, Path()):
        if os.path.exists(directory / name):
            return directory / name
    raise InputError(
        f"{steering_path}: {name!r} is neither in its directory nor in the working directory. "
        "Correct the path."
    )


def read_steering(path: Path) -> Steering:
    file = NamelistFile(path)
    file.get_group("InFiles", required=True)
    groups = {name: file.get_group(name) for name in GROUP_KEYS | UNSUPPORTED_KEYS}
    for name, keys in GROUP_KEYS.items():
        groups[name].check_keys(keys)
    for name, switches in UNSUPPORTED_KEYS.items():
        for key, inactive_value in switches.items():
            if groups[name].get_value(key, type(inactive_value), inactive_value) != inactive_value:
                raise groups[name].build_error(f"sets {key}, which is not supported. Remove it.")

    def read_paths(group: NamelistGroup, names: str, count_key: str) -> list[Path]:
        count = group.get_count(
            count_key, 0 if group.name == "InCorr" and count_key.lower() in group.parsed else None
        )
        return [resolve_input_path(name, path) for name in group.get_first_values(names, str, count)]

    main_group, systematics, correlations = groups["xFitter"], groups["Systematics"], groups["InCorr"]
    settings = Steering().settings
    for name, value in read_parallel_arrays(main_group, "Chi2SettingsName", "Chi2Settings", str).items():
        key = main_group.match_choice("Chi2SettingsName", name, CHI2_SETTINGS)
        settings[key] = main_group.match_choice(key, value, CHI2_SETTINGS[key])
    extra_parameters = filter(None, main_group.get_array("Chi2ExtraParam", str).values())
    systematic_names = filter(None, systematics.get_array("ListOfSources", str).values())
    prior_scales = read_parallel_arrays(systematics, "PriorScaleName", "PriorScaleFactor", float)
    if min(prior_scales.values(), default=1) <= 0:
        raise systematics.build_error(
            "has a PriorScaleFactor that is not positive. To remove a prior, use 1e-6."
        )
    unknown_groups = set(file.groups) - {name.lower() for name in (*groups, *IGNORED_GROUPS)}
    for name in sorted(unknown_groups):
        for similar_name in find_similar_names(name, map(str.lower, GROUP_KEYS), cutoff=0.8):
            raise file.get_group(name).build_error(
                f"is not a group that xFitter reads. Did you mean &{similar_name}?"
            )
    data_paths = read_paths(groups["InFiles"], "InputFileNames", "NInputFiles")
    check_unique_paths(data_paths)
    return Steering(
        path=path,
        data_paths=data_paths,
        theory_names={
            i: name for i, name in groups["InTheory"].get_array("InputTheoNames", str).items() if name
        },
        correlation_paths=read_paths(correlations, "CorrFileNames", "NCorrFiles")
        if correlations.parsed
        else [],
        cuts=read_cuts(groups["Cuts"]),
        settings=settings,
        extra_parameters=tuple(
            main_group.match_choice("Chi2ExtraParam", x, ("PoissonCorr", "FirstIterationRescale"))
            for x in extra_parameters
        ),
        is_asymmetric=main_group.get_count("AsymErrorsIterations", 0) > 0,
        uses_indices=main_group.get_value("UseDataSetIndex", bool, False),
        systematics=[Systematic.parse_name(text, path) for text in systematic_names],
        shift_scales=read_parallel_arrays(systematics, "ScaleByNameName", "ScaleByNameFactor", float),
        prior_scales=prior_scales,
        notes=tuple(f"the group &{name} of {path.name} is not read" for name in sorted(unknown_groups)),
    )


def read_parallel_arrays[T: (str, float)](
    group: NamelistGroup, names: str, values: str, value_type: type[T]
) -> dict[str, T]:
    """Map each element of the array `names` to the corresponding element of the array `values`."""
    keys, elements = (
        {i: key for i, key in group.get_array(names, str).items() if key},
        group.get_array(values, value_type),
    )
    if keys.keys() != elements.keys():
        raise group.build_error(f"needs one entry in {values} for each in {names}.")
    return {key: elements[i] for i, key in keys.items()}


def read_cuts(group: NamelistGroup) -> list[Cut]:
    reactions, variables = group.get_array("ProcessName", str), group.get_array("Variable", str)
    low, high = group.get_array("CutValueMin", float), group.get_array("CutValueMax", float)
    indices = group.get_integer_rows("Dataset")
    if unpaired_indices := reactions.keys() ^ variables.keys():
        raise group.build_error(
            f"needs both ProcessName({min(unpaired_indices) + 1}) and Variable({min(unpaired_indices) + 1})."
        )
    return [
        Cut(reaction, variables[i], low.get(i, 0.0), high.get(i, 0.0), indices.get(i, set()))
        for i, reaction in reactions.items()
        if reaction
    ]
