"""The isospin rotation that turns the hadron of a set into the average nucleon of a target."""

from typing import NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.theory.set_hadron import PROTON, identify_hadron, is_nucleus


class Target(NamedTuple):
    set_pid: int
    neutron_fraction: float  # the weight of the set with u and d exchanged
    description: str


def resolve_target(pdf: PDFSet, nucleus: tuple[float, float] | None) -> Target:
    """`nucleus` is (Z, A), or `None` for the hadron of the set."""
    hadron = identify_hadron(pdf)
    pid = hadron.pid or PROTON
    if hadron.is_polarised:
        raise InputError(f"{pdf.name} is polarised; deep-inelastic predictions need an unpolarised set")
    if pid < 0 or not (pid == PROTON or is_nucleus(pid)):
        raise InputError(
            f"{pdf.name} describes the particle {pid}; deep-inelastic predictions need a set of the proton "
            "or of a nucleus"
        )
    # The valence integral of u - d is 1 in a proton, and 2 Z / A - 1 in the average nucleon.
    valence_difference = hadron.valence[1] - hadron.valence[0]
    if is_nucleus(pid):
        charge, mass_number = pid // 10_000 % 1000, pid // 10 % 1000
        name = _describe_nucleus(charge, mass_number)
        if nucleus is not None and (round(nucleus[0]), round(nucleus[1])) != (charge, mass_number):
            raise InputError(
                f"{pdf.name} describes {name}, but the target is {_describe_nucleus(*nucleus)}; use a set "
                "of that target or of the proton"
            )
        if valence_difference > charge / mass_number:
            return Target(pid, 1 - charge / mass_number, f"{name}, by isospin from the set's bound proton")
        return Target(pid, 0, f"{name}, whose average nucleon the set describes")
    if nucleus is None:
        return Target(pid, 0, "the hadron of the set")
    name = _describe_nucleus(*nucleus)
    if valence_difference < 0.5 and abs(hadron.valence.sum() - 3) < 0.5:
        raise InputError(
            f"the target is {name}, but {pdf.name} has the valence quarks of a nucleus that it does not "
            "name; write the PDG id of that nucleus as Particle in its .info file"
        )
    if nucleus[0] == nucleus[1]:
        return Target(pid, 0, name)
    return Target(
        pid, 1 - nucleus[0] / nucleus[1], f"{name}, by isospin from the proton, without nuclear effects"
    )


def _describe_nucleus(charge: float, mass_number: float) -> str:
    return "the proton" if charge == mass_number == 1 else f"the nucleus Z = {charge:g}, A = {mass_number:g}"
