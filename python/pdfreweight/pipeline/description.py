"""How a file or a PDF set is interpreted, as a mapping for `pdfreweight info`."""

import os
import re
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from pdfreweight import _core
from pdfreweight.errors import InputError
from pdfreweight.formats import read_measurement, read_tolerances
from pdfreweight.formats.registry import find_format
from pdfreweight.model.fit_catalogue import describe_fitted_data
from pdfreweight.model.pdf_set import PDFSet, list_member_roles
from pdfreweight.model.selectors import split_selectors
from pdfreweight.options.events import EventOptions
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.results.record import Record
from pdfreweight.theory.grids import read_operator
from pdfreweight.theory.predictions import read_theory


def describe_header(info: _core.SetInfo) -> Record:
    known = info.known_tolerance()
    tolerances = None if known is None else known.delta_chi2[: known.n_own]
    return {
        "kind": "PDF set",
        "name": info.name,
        "description": info.header.get("SetDesc"),
        "n_members": info.layout.n_members,
        "error_type": info.layout.error_type or None,
        "confidence_level": info.layout.confidence_level if info.layout.error_type else None,
        "delta_chi2": tolerances if tolerances is None or np.ptp(tolerances) else float(tolerances[0]),
        "delta_chi2_origin": "not known; give `delta_chi2`" if known is None else known.origin,
        "roles": list_member_roles(info),
    } | describe_fitted_data(info)


def describe_knots(member: _core.Member) -> Record:
    return {
        "flavours": member.flavours,
        "n_x": len(member.x),
        "x_range": [member.x[0], member.x[-1]],
        "n_q": [len(subgrid) for subgrid in member.q],
        "q_range": [member.q[0][0], member.q[-1][-1]],
    }


def describe_set(source: str) -> Record:
    pdf = PDFSet(source)
    members = [pdf._core_set.member(i) for i in range(len(pdf))]
    knots = [(member.x, member.q, member.flavours) for member in members]
    notes = [
        f"member {i} lies on other knots" for i, member_knots in enumerate(knots) if member_knots != knots[0]
    ]
    try:
        pdf._core_set.checked_layout()
    except InputError as error:
        notes.append(str(error))
    return describe_header(pdf._core_set.info) | describe_knots(members[0]) | {"notes": notes}


def describe_measurement(sources: list[str], options: Record) -> Record:
    data = read_measurement(sources, describing=True, **options)
    n_sources = data.n_sources
    names = list(data.source_names) or [f"source {j}" for j in range(n_sources)]
    return {
        "kind": "measurement",
        "format": find_format(sources[0]).name,
        "name": data.name,
        "identifiers": [*dict.fromkeys(chain(*data.origin.identities))]
        if data.origin and data.origin.identities
        else None,
        "n_data": len(data.values),
        "values": data.values,
        "uncorrelated": data.uncorrelated,
        "n_sources": n_sources,
        "sources": names,
        "multiplicative": [name for name, flag in zip(names, data.multiplicative, strict=False) if flag],
        "has_covariance": data.covariance is not None,
        "bins": list(data.bins),
        "notes": list(data.notes),
    }


def describe_predictions(source: str) -> Record:
    predictions = read_theory(source, describing=True)
    size = {"n_data": len(predictions), "n_members": len(predictions.values)}
    return {
        "kind": "predictions",
        **size,
        "values": predictions.values[0],
        "bins": list(predictions.bins),
        "notes": list(predictions.notes),
    }


def describe_tolerances(source: str) -> Record:
    table = read_tolerances(source)
    return {"kind": "tolerances", "dz": table.dz, "delta_chi2": table.delta_chi2}


def describe_interpolation_grid(source: str, format_name: str) -> Record:
    operator = read_operator(source, TheoryOptions(events=EventOptions()))
    return {
        "kind": f"{format_name} grid",
        "n_data": len(operator.bin_widths),
        "hadrons": [hadron.pid for hadron in operator.hadrons],
        "orders": operator.order_names,
        "unit": operator.unit,
        **operator.details,
        **operator.bins,
        "notes": list(operator.notes),
    }


def is_set(source: str) -> bool:
    path = Path(source)
    if os.path.isdir(path):
        return any(path.glob("*.info"))
    is_file_name = re.search(
        r"(?i)\.(csv|tsv|txt|dat|data|theory|np[yz]|info|ya?ml|lz4|root|tab|yoda|lhe|zip|gz)$", source
    )
    return not (
        os.path.lexists(split_selectors(path)[0]) or is_file_name or source.lower().startswith("nnpdf:")
    )


def describe_source(sources: list[str], options: Record) -> Record:
    source, path = sources[0], Path(sources[0])
    if len(sources) > 1 or options:
        return describe_measurement(sources, options)
    if is_set(source):
        return describe_set(source)
    if path.suffix == ".info":
        # A declared error type is validated only if it is passed explicitly.
        error_type = _core.SetInfo(path, "").header.get("ErrorType", "")
        return describe_header(_core.SetInfo(path, "" if error_type.lower() == "unknown" else error_type))
    file_format = find_format(source)
    if file_format.is_interpolation_grid:
        return describe_interpolation_grid(source, file_format.name)
    if file_format.holds_event_weights:
        from pdfreweight.theory.events import describe_events

        return describe_events(path, file_format.name)
    if re.search(r"_\d{4}\.dat$", path.name) and b"lhagrid" in path.read_bytes():
        member = _core.read_member(path)
        return {"kind": "PDF member", "type": member.header.get("PdfType")} | describe_knots(member)
    if path.suffix.lower() == ".theory":
        return describe_predictions(source)
    try:
        return describe_measurement(sources, options)
    except InputError:
        # A table does not state its kind. If it is neither of these, the error for a measurement applies.
        for describe_alternative in (
            (describe_tolerances, describe_predictions) if file_format.read_predictions else ()
        ):
            with suppress(InputError):
                return describe_alternative(source)
        raise
