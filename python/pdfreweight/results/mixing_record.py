"""A mixing in result.json: a dense `matrix`, or, from format version 2 on, the `factors` of a replica set."""

from typing import Annotated

import msgspec
import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.prior import create_provenance
from pdfreweight.model.provenance import SetReference
from pdfreweight.results.record import Record, decode_array, decode_values

_MemberIndex = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


def encode_mixing(mixing: _core.Mixing) -> Record:
    factors = mixing.matrix.factors
    return {
        "description": mixing.description,
        "error_type": mixing.layout.error_type,
        "confidence_level": mixing.layout.confidence_level,
        "old_error_type": mixing.old_layout.error_type,
        "old_confidence_level": mixing.old_layout.confidence_level,
        "n_carried": mixing.n_carried,
        "n_baseline": mixing.n_baseline,
        "objection": mixing.objection,
        "delta_chi2": mixing.tolerances.delta_chi2,
        "steps": mixing.tolerances.steps,
        "data_fingerprints": mixing.provenance.data_fingerprints,
        **({"matrix": mixing.coefficients} if factors is None else {"factors": _encode_factors(factors)}),
    }


def decode_mixing(record: Record, original_set: SetReference | None = None) -> _core.Mixing:
    if "factors" in record and "matrix" in record:
        raise InputError("a mixing has both 'matrix' and 'factors'")
    matrix = _core.MixingMatrix(
        _decode_factors(record["factors"])
        if "factors" in record
        else decode_array(record, "matrix", None, None)
    )
    new_count, old_count = matrix.shape
    mixing = _core.Mixing(
        matrix,
        _core.MemberLayout(record["old_error_type"], old_count, record["old_confidence_level"]),
        _core.MemberLayout(record["error_type"], new_count, record["confidence_level"]),
        record["n_carried"],
        _core.Tolerances(decode_array(record, "delta_chi2", None), decode_array(record, "steps", None), ""),
        record["description"],
        record["n_baseline"],
        record["objection"],
    )
    mixing.provenance = create_provenance(original_set, record.get("data_fingerprints", ()))
    return mixing


def _encode_factors(factors: _core.MixingFactors) -> Record:
    """A term whose left vector is minus its right one is stored once, as a row of `contraction`."""
    left, right = factors.left, factors.right
    is_contraction = (left == -right).all(axis=1) if left.shape == right.shape else np.zeros(len(left), bool)
    return {
        "indices": factors.indices,
        "scales": factors.scales,
        "left": left[~is_contraction],
        "right": right[~is_contraction],
        **({"contraction": right[is_contraction]} if is_contraction.any() else {}),
    }


def _decode_factors(record: Record) -> _core.MixingFactors:
    if not isinstance(record, dict):
        raise InputError("'factors' must be a mapping")
    indices = decode_values({"indices": record["indices"]}, indices=list[_MemberIndex])["indices"]
    left: Floats = decode_array(record, "left", None, len(indices))
    right: Floats = decode_array(record, "right", len(left), None)
    if "contraction" in record:
        contraction = decode_array(record, "contraction", None, right.shape[1])
        if left.shape != right.shape:
            raise InputError(
                f"'contraction' needs {right.shape[1]} new members, but there are {len(indices)}"
            )
        left, right = np.vstack([left, -contraction]), np.vstack([right, contraction])
    return _core.MixingFactors(indices, decode_array(record, "scales", len(indices)), left, right)
