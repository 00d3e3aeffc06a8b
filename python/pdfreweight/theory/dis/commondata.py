"""The definitions of NNPDF's deep-inelastic observables, by the names in their metadata.

The metadata have no field for the normalisation of an observable, and SIGMARED denotes four different ones.
So only the listed names are accepted. Their definitions are those of the yadism cards of NNPDF's tables.
"""

import re

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.model.measurement import Measurement
from pdfreweight.options.dis import DisOptions

_COLUMN_NAMES = "process", "observable", "final_state", "target"
# NuTeV's steel has Z/A = 23.403/49.618. Scaled to A = 56, it also matches a nuclear set of iron.
_NUTEV_STEEL = "26.413,56"
_DEFINITIONS = {
    r"HERA_NC_\d+GEV_EP-SIGMARED": ("NC e+", "reduced", "total", "proton"),
    r"HERA_NC_\d+GEV_EM-SIGMARED": ("NC e-", "reduced", "total", "proton"),
    r"HERA_CC_\d+GEV_EP-SIGMARED": ("CC e+", "reduced", "total", "proton"),
    r"HERA_CC_\d+GEV_EM-SIGMARED": ("CC e-", "reduced", "total", "proton"),
    # An average over the lepton's charge, which enters only through xF3 of charm, and so through c - cbar.
    r"HERA_NC_\d+GEV_EAVG_CHARM-SIGMARED": ("NC e+", "reduced", "charm", "proton"),
    r"(BCDMS|NMC|SLAC)_NC_NOTFIXED_P_EM-F2(-HEPDATA)?": ("NC e-", "f2", "total", "proton"),
    r"(BCDMS|NMC|SLAC)_NC_NOTFIXED_D_EM-F2(-HEPDATA)?": ("NC e-", "f2", "total", "deuteron"),
    r"EMC_NC_250GEV_EM-F2C": ("NC e-", "f2", "charm", "iron"),
    r"NMC_NC_NOTFIXED_EM-F2": ("NC e-", "f2", "total", "deuteron/proton"),
    r"CHORUS_CC_NOTFIXED_PB_NU-SIGMARED": ("CC nu", "chorus", "total", "lead"),
    r"CHORUS_CC_NOTFIXED_PB_NB-SIGMARED": ("CC nubar", "chorus", "total", "lead"),
    # NNPDF has divided the dimuon cross sections by the acceptance and by the branching ratio of charm.
    r"NUTEV_CC_NOTFIXED_FE_NU-SIGMARED": ("CC nu", "nutev", "charm", _NUTEV_STEEL),
    r"NUTEV_CC_NOTFIXED_FE_NB-SIGMARED": ("CC nubar", "nutev", "charm", _NUTEV_STEEL),
}
_REJECTION_CAUSES = {
    r".*BOTTOM.*": "is bottom production",
    r".*_(G1.*|ALL)": "is polarised",
    r"NMC_NC_NOTFIXED_P_EM-SIGMARED": "has two values of x for each point, and a y that contradicts sqrts",
}


def _match_name[T](name: str, entries: dict[str, T]) -> T | None:
    return next((entry for pattern, entry in entries.items() if re.fullmatch(pattern, name)), None)


def add_process_columns(data: Measurement, options: DisOptions) -> Measurement:
    """`data` with the definition of each point among its bins, if it is commondata."""
    if data.commondata_names is None:
        return data
    names = data.commondata_names.tolist()
    definitions = {name: _match_name(name, _DEFINITIONS) for name in names}
    is_defined_by_options = options.dis_process and options.dis_observable and options.dis_target
    if is_defined_by_options and not any(definitions.values()):
        return data
    for name, definition in definitions.items():
        if definition is None:
            cause = (
                _match_name(name, _REJECTION_CAUSES) or "is no deep-inelastic observable of known definition"
            )
            raise InputError(
                f"`theory=dis` does not support {name}, which {cause}; give a grid or a table, "
                "or define it with all of `dis_process`, `dis_observable` and `dis_target`"
            )
    columns = np.array([definitions[name] for name in names]).T
    return data.add_bins(dict(zip(_COLUMN_NAMES, columns, strict=True)))
