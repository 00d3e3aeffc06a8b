import warnings

import pyhf

import pdfreweight as pr


def prepare_page():
    warnings.filterwarnings("ignore", "jsonschema.RefResolver", DeprecationWarning)  # raised within pyhf
    gluon = pr.PDFSet("CT14nlo").xf(21, [0.1, 0.2, 0.01], 100)
    yields = 100 * gluon / gluon[0]
    channels = {"SR": yields[:, :2], "CR": yields[:, 2:]}
    signal_strength = {"name": "mu", "type": "normfactor", "data": None}
    specification = {
        "version": "1.0.0",
        "channels": [
            {
                "name": name,
                "samples": [{"name": "ttbar", "data": values[0].tolist(), "modifiers": [signal_strength]}],
            }
            for name, values in channels.items()
        ],
        "observations": [{"name": "SR", "data": [105, 110]}, {"name": "CR", "data": [98]}],
        "measurements": [{"name": "ttbar", "config": {"poi": "mu", "parameters": []}}],
    }
    backend = pyhf.get_backend()
    yield {"workspace": pyhf.Workspace(specification), "sr": channels["SR"], "cr": channels["CR"]}
    pyhf.set_backend(*backend)
