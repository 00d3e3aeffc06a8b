"""Deep-inelastic points, and their predictions through `build_dis_operator`."""

import numpy as np

from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.beams import Beam
from pdfreweight.theory.convolution import convolve_operator
from pdfreweight.theory.dis.operator import build_dis_operator
from pdfreweight.theory.dis.points import DisPoints

LEPTONS = {"e-": 11, "e+": -11, "nu": 12, "nubar": -12}


def build_points(rows, **fields):
    """Each row has a process, such as "NC e+", x, Q2 and y."""
    x, q2, y = (np.array([float(row[name]) for row in rows]) for name in ("x", "Q2", "y"))
    currents, leptons = zip(*(row["process"].split() for row in rows), strict=True)
    return DisPoints(
        x, q2, y, np.array([LEPTONS[name] for name in leptons]), np.array(currents) == "CC", **fields
    )


def build_row(process, x, q2, y=0.5):
    return {"process": process, "x": x, "Q2": q2, "y": y}


def build_operator(pdf, rows, scheme="zero-mass", order=None, varies_scales=False, **fields):
    points = build_points(rows, **fields)
    return build_dis_operator(points, pdf, scheme=scheme, order=order, varies_scales=varies_scales)


def convolve(operator, pdf, **options):
    return convolve_operator(operator, [Beam()], pdf, pdf, TheoryOptions(**options))


def predict_central(pdf, rows, *arguments, **keywords):
    return convolve(build_operator(pdf, rows, *arguments, **keywords), pdf).values[0]
