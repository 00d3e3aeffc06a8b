"""What had to be assumed about an APPLgrid, because the file does not record it."""

import os
import re

from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.applgrid.ckm import GLUON, CkmMatrix
from pdfreweight.theory.applgrid.header import Kind
from pdfreweight.theory.applgrid.orders import OrderExpansion

_ANTIPROTON_ENERGIES = (546, 630, 1800, 1960)  # GeV, of the SppS and the Tevatron
_LHC_MIN_ENERGY = 2000
_TEVATRON_PATTERN = re.compile(r"(?i)(?<![a-z])(tevatron|teva|cdf|d0|dzero|ppbar)(?![a-z])")


def list_notes(
    expansion: OrderExpansion, options: TheoryOptions, ckm: CkmMatrix, applies_corrections: bool
) -> list[str]:
    """The assumed hadrons are not listed here, because they depend on the option `beams`."""
    header, name, notes = expansion.header, os.path.basename(expansion.source), []
    if expansion.hadron_count == 2 and (conflict := _describe_beam_conflict(expansion, options.antiproton)):
        notes.append(f"{name} PROBABLY HAS THE WRONG BEAMS: {conflict}.")
    notes.append(f"{name} records no unit; its values are in the generator's unit, divided by the bin width.")
    if ckm.is_used and ckm.is_default:
        notes.append(
            f"{name} records no CKM matrix, so it has APPLgrid's default (V_ud = 0.975, V_us = 0.222)."
        )
    labels = ", ".join(label for label, _ in header.corrections)
    if labels and applies_corrections:
        notes.append(f"{name} includes its stored corrections ({labels}); do not repeat them as K factors.")
    elif labels and options.corrections is None:
        notes.append(f"{name} stores corrections ({labels}), which are not applied without `corrections=on`.")
    return notes


def _describe_beam_conflict(expansion: OrderExpansion, is_conjugated: bool) -> str:
    header = expansion.header
    evidence = ""
    if round(header.energy) in _ANTIPROTON_ENERGIES:
        evidence = f"its collision energy is {header.energy:g} GeV"
    elif not header.energy:
        text = " ".join([os.path.basename(expansion.source), header.description, *header.channel_set_names])
        if match := _TEVATRON_PATTERN.search(text):
            evidence = f"its name or description contains '{match[0]}'"
    is_built_in = "nlojetpp" in header.channel_set_names or (evidence and _lacks_annihilation(expansion))
    if is_conjugated and is_built_in:
        return "its channels already contain the antiproton, so remove `antiproton`"
    if is_conjugated and header.energy >= _LHC_MIN_ENERGY:
        return f"no antiproton collider reaches its energy of {header.energy:g} GeV, so remove `antiproton`"
    if evidence and not is_conjugated and not is_built_in:
        return f"{evidence}, which suggests proton-antiproton collisions, so pass `antiproton=True`"
    return ""


def _lacks_annihilation(expansion: OrderExpansion) -> bool:
    """Whether LO pairs quarks only with quarks, as annihilation does once the antiproton is built in."""
    born_entries = expansion.terms[-1 if expansion.header.kind is Kind.AMC_AT_NLO else 0]
    has_equal_signs = {
        first * second > 0
        for channel in {entry.channel for _, entry in born_entries}
        for first, second, _ in channel
        if max(first, second) < GLUON
    }
    return has_equal_signs == {True}
