"""PDF eigenvectors as modifiers of a pyhf workspace. A workspace is a dict, so pyhf is not imported."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, as_matrix, as_vector
from pdfreweight.errors import InputError
from pdfreweight.methods import convert
from pdfreweight.methods.profiled_chi2 import Unit, check_unit
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.prior import Prior
from pdfreweight.results.mixing import Mixing
from pdfreweight.results.profile_result import ProfileResult

type Source = PDFSet | Prior | Mixing


def nuisances(source: Source, *, unit: Unit = "sigma", prefix: str = "pdf") -> dict[str, float]:
    """Map the name of each eigenvector's nuisance parameter to its value at the error member."""
    layout, member_count, tolerances = _get_member_layout(source, unit)
    members_per_eigenvector = _count_members_per_eigenvector(layout)
    if unit == "chi2":
        if len(tolerances) != member_count:
            raise InputError('the members have no tolerance; give unit="sigma" to use their confidence level')
        if isinstance(source, ProfileResult) and not np.allclose(
            source._core_mixing.tolerances.delta_chi2, tolerances[0], rtol=1e-9
        ):
            raise InputError(
                "new members with unequal tolerances do not lie on one contour of chi2, so their "
                "eigenvectors are correlated; profile with new_delta_chi2=1"
            )
        scales = np.sqrt(tolerances).reshape(-1, members_per_eigenvector).mean(axis=1)
    else:
        sigmas = NormalDist().inv_cdf(0.5 + layout.confidence_level / 200) if layout.confidence_level else 1
        scales = np.full(member_count // members_per_eigenvector, sigmas)
    digit_count = len(str(len(scales)))  # pyhf sorts by name
    return {f"{prefix}_{number:0{digit_count}}": float(scale) for number, scale in enumerate(scales, 1)}


def add_pdf_modifiers[Workspace: dict[str, Any]](
    workspace: Workspace,
    source: Source,
    yields: Mapping[tuple[str, str], ArrayLike],
    *,
    unit: Unit = "sigma",
    prefix: str = "pdf",
    relative: bool = False,
    drop_unfitted: bool = False,
) -> Workspace:
    """Copy a workspace or a model specification, and add a `histosys` modifier for each PDF eigenvector.

    Parameters
    ----------
    source
        A set or a prior; or a result, whose new central member and eigenvectors are then used.
    yields
        For each affected (channel, sample), its yields of the shape (old members, bins).
    unit
        A nuisance parameter of 1 is one "sigma" by the members' confidence level (68% if unknown), which
        gives pyhf their published uncertainty; or it increases the original fit's "chi2" by 1.
    relative
        Use the yields' ratios to member 0, which then need not equal the sample's data.
    drop_unfitted
        Omit the uncertainty of parameter variations and other members that get no modifiers.
    """
    scales = nuisances(source, unit=unit, prefix=prefix)
    layout, member_count, _ = _get_member_layout(source, unit)
    if 1 + member_count < layout.n_members and not drop_unfitted:
        raise InputError(
            f"members {1 + member_count} to {layout.n_members - 1} (parameter variations or fixed "
            "eigenvectors) get no modifiers; pass drop_unfitted=True to omit them"
        )
    if not yields:
        raise InputError("yields is empty; give the members' yields for each (channel, sample)")
    # Unlike deepcopy, this separates a list or modifier that several samples share.
    spec: dict[str, Any] = msgspec.to_builtins(dict(workspace), enc_hook=lambda array: array.tolist())
    samples = _index_samples(spec, scales)

    # Linear, because pyhf does not interpolate or extrapolate along a parabola.
    unit_prior = Prior(n_members=layout.n_members, delta_chi2=1, error_type=layout.error_type)
    steps = np.diag([1 / scale for scale in scales.values()])
    unit_mixing = convert.from_fit(unit_prior, np.zeros(len(steps)), directions=steps, approx="linear")
    for key, values in yields.items():
        if key not in samples:
            raise InputError(f"the workspace has no (channel, sample) {key!r}; it has {list(samples)}")
        try:
            members = _align_yields(values, as_vector(samples[key]["data"], "the sample data"), relative)
            members = unit_mixing.apply(source.apply(members) if isinstance(source, Mixing) else members)
            if isinstance(source, Mixing):
                _shift_sample(samples[key], members[0])
        except InputError as error:
            raise InputError(f"channel {key[0]}, sample {key[1]}: {error}") from None
        nominal = np.array(samples[key]["data"])
        shifts = members[1 : 1 + member_count : _count_members_per_eigenvector(layout)] - members[0]
        for name, shift in zip(scales, shifts, strict=True):
            data = {"hi_data": (nominal + shift).tolist(), "lo_data": (nominal - shift).tolist()}
            samples[key]["modifiers"].append({"name": name, "type": "histosys", "data": data})

    # pyhf's default bounds of +-5 lie inside the error members once the tolerance exceeds 25.
    for config in [measurement["config"] for measurement in spec.get("measurements", [])] or [spec]:
        for name, scale in scales.items():
            if 2 * scale > 5:
                config.setdefault("parameters", []).append(
                    {"name": name, "bounds": [[-2 * scale, 2 * scale]]}
                )
    return type(workspace)(spec)


def _get_member_layout(source: Source, unit: Unit) -> tuple[_core.MemberLayout, int, Floats]:
    """Return the member layout, the number of error members that get modifiers, and their tolerances.

    They are the fitted members, followed by those that count as an uncertainty, such as a nuclear baseline.
    """
    check_unit(unit)
    if isinstance(source, PDFSet):
        source = source.prior(None if unit == "chi2" else 1, baseline="fitted")
    if isinstance(source, Prior):
        core_prior = source._core_prior
        tolerances = np.r_[core_prior.tolerances.delta_chi2, source._uncertain_tolerances]
        return core_prior.layout, len(tolerances), tolerances
    if not isinstance(source, Mixing):
        raise InputError(f"source must be a PDFSet, a Prior or a result, got {type(source).__name__}")
    mixing = source._core_mixing
    if mixing.objection:
        raise InputError(f"the result must not be used: {mixing.objection}")
    member_count, tolerances = mixing.layout.n_members - 1 - mixing.n_carried, mixing.tolerances.delta_chi2
    if isinstance(source, ProfileResult) and source.joint_mixing is None:
        # Unfitted members keep their offset, times a factor if the confidence level has changed.
        old_tolerances = source.prior._uncertain_tolerances
        scales = mixing.coefficients.diagonal()[1 + member_count :][: len(old_tolerances)]
        member_count, tolerances = member_count + len(scales), np.r_[tolerances, old_tolerances * scales**2]
    return mixing.layout, member_count, tolerances


def _count_members_per_eigenvector(layout: _core.MemberLayout) -> int:
    if layout.error_type.startswith("replicas"):
        raise InputError("a replica set has no eigenvectors; use convert.compress or convert.to_hessian")
    return 2 if layout.error_type.startswith("hessian") else 1


def _index_samples(
    spec: dict[str, Any], new_names: Mapping[str, float]
) -> dict[tuple[str, str], dict[str, Any]]:
    try:
        samples = {
            (channel["name"], sample["name"]): sample
            for channel in spec["channels"]
            for sample in channel["samples"]
        }
        existing_names = {modifier["name"] for sample in samples.values() for modifier in sample["modifiers"]}
    except (KeyError, TypeError) as error:
        raise InputError(f"this is not a pyhf workspace with channels and samples ({error!r})") from None
    if duplicates := sorted(existing_names & set(new_names)):
        raise InputError(
            f"the workspace already has the modifier {duplicates[0]}; give all samples in one call, "
            "or another prefix for another set"
        )
    return samples


def _align_yields(yields: ArrayLike, nominal: Floats, relative: bool) -> Floats:
    """Rescale or offset the members' `yields` so that member 0 equals `nominal`."""
    members = as_matrix(yields, "yields", "members, bins")
    if members.shape[1] != len(nominal) or not len(members) or not np.isfinite(members).all():
        raise InputError(f"yields must be finite with shape (members, {len(nominal)}), got {members.shape}")
    if relative:
        if nominal[members[0] == 0].any():
            raise InputError("relative=True is undefined: member 0 has a yield of 0 in a non-empty bin")
        members = members * _divide_or_one(nominal, members[0]) * (nominal != 0)
    elif not np.allclose(members[0], nominal, rtol=1e-5, atol=0):
        raise InputError(
            "the yields of member 0 differ from the sample data; give relative=True to use their ratios"
        )
    aligned: Floats = members - members[0] + nominal
    return aligned


def _shift_sample(sample: dict[str, Any], central: Floats) -> None:
    """Set the data of `sample` to `central`, and rescale modifiers that hold absolute yields."""
    ratio = _divide_or_one(central, np.array(sample["data"]))
    if (ratio < 0).any():
        raise InputError(f"the new PDFs change the sign of the yield in bin {np.argmin(ratio)}")
    sample["data"] = central.tolist()
    for modifier in sample["modifiers"]:
        if modifier["type"] == "histosys":
            modifier["data"] = {side: (ratio * data).tolist() for side, data in modifier["data"].items()}
        elif modifier["type"] in ("shapesys", "staterror"):
            modifier["data"] = (ratio * modifier["data"]).tolist()


def _divide_or_one(numerator: Floats, denominator: Floats) -> Floats:
    ratio: Floats = np.divide(numerator, denominator, out=np.ones(len(numerator)), where=denominator != 0)
    return ratio
