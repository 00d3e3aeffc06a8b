"""How deep-inelastic predictions are computed from the kinematics."""

from typing import Annotated, Literal

from pdfreweight.options.declaration import Option, Options, Positive

DIS = "dis"  # the value of `theory` that selects these predictions


class DisOptions(Options, frozen=True, kw_only=True):
    """Deep-inelastic scattering (the theory 'dis')"""

    kinematics: Annotated[
        str | None, Option("a table of x, Q2 and y (default: the data's bins)", "FILE", accepts_objects=True)
    ] = None
    dis_process: Annotated[
        str | None, Option("NC or CC and the lepton, such as 'NC e-', 'CC e+' or 'CC nubar'", "TEXT")
    ] = None
    dis_observable: Annotated[
        Literal["reduced", "dxdq2", "dxdy", "chorus", "nutev", "f2", "fl", "xf3"] | None,
        Option("a cross section or a structure function (default: reduced)"),
    ] = None
    dis_flavour: Annotated[Literal["total", "charm"] | None, Option("the final state (default: total)")] = (
        None
    )
    dis_target: Annotated[
        tuple[str, ...],
        Option("such as deuteron, lead or Z,A (default: the set's); NAME=TEXT is for one operand", "TEXT"),
    ] = ()
    sqrt_s: Annotated[Positive | None, Option("the lepton-nucleon centre-of-mass energy", "GEV")] = None
    lepton_energy: Annotated[Positive | None, Option("the energy of the lepton beam", "GEV")] = None
    hadron_energy: Annotated[
        Positive | None, Option("the energy of the hadron beam per nucleon (default: at rest)", "GEV")
    ] = None
    dis_scheme: Annotated[
        Literal["fonll", "zero-mass"] | None, Option("the treatment of heavy quarks (default: fonll)")
    ] = None
    dis_order: Annotated[
        Literal["lo", "nlo", "nnlo"] | None, Option("the order in QCD (default: the set's)")
    ] = None
