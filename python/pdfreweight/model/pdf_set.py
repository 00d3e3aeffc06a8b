"""LHAPDF sets: lookup, evaluation and writing."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, as_floats
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.model.ensemble import Ensemble
from pdfreweight.model.prior import ROLES, Prior, create_tolerances, resolve_delta_chi2
from pdfreweight.model.provenance import SetReference
from pdfreweight.model.set_loading import SetSource, load_core_set
from pdfreweight.model.staging import stage_output
from pdfreweight.options.choices import Convention, Role


def parse_beyond_last_x(name: str) -> _core.BeyondLastX:
    if name not in _core.BeyondLastX.__members__:
        raise InputError(f"beyond_last_x is {name!r}; choose error, zero or nearest")
    return _core.BeyondLastX.__members__[name]


class PDFSet(Ensemble):
    """All members of an LHAPDF set. A pickle holds its location and a fingerprint, not its values.

    Parameters
    ----------
    source
        A name on the LHAPDF path, an LHAPDF ID, a directory, or an `lhapdf.PDFSet`.
    error_type
        Replaces the set's `ErrorType`, where that is missing or wrong.
    """

    # Of a set from `_mix_members`: (its members, original members).
    _mixing_coefficients: _core.MixingMatrix | None = None

    def __init__(self, source: SetSource, *, error_type: str | None = None) -> None:
        self._given_error_type = error_type
        self._core_set = load_core_set(source, error_type)

    @property
    def name(self) -> str:
        """The LHAPDF name, which is that of the set's directory."""
        return self._core_set.info.name

    @property
    def path(self) -> Path:
        """The directory of the set."""
        return self._core_set.info.file.parent

    @property
    def n_members(self) -> int:
        """The number of members, including the central one."""
        return self._core_set.info.layout.n_members

    @property
    def error_type(self) -> str:
        """LHAPDF's `ErrorType`, such as "hessian" or "replicas+as"."""
        return self._core_set.info.layout.error_type

    @property
    def confidence_level(self) -> float | None:
        """LHAPDF's `ErrorConfLevel` in percent, or None if it is unknown."""
        return self._core_set.info.layout.confidence_level

    @property
    def flavours(self) -> list[int]:
        """The PDG ids of the partons that the set tabulates."""
        return self._core_set.member(0).flavours

    @property
    def has_partons(self) -> bool:
        """False for a set of other functions of x and Q, such as structure functions."""
        return any(abs(flavour) <= 6 or flavour == 21 for flavour in self.flavours)

    @property
    def roles(self) -> list[str]:
        """The role of each member: "central", "eigenvector 1+", "replica 7", "variation as", ..."""
        return list_member_roles(self._core_set.info)

    def metadata(self, member: int | None = None) -> dict[str, str]:
        """The entries of the .info file as text, overridden by those of one member's header."""
        member_header = {} if member is None else self._core_set.member(range(self.n_members)[member]).header
        return self._core_set.info.header | member_header

    def prior(
        self,
        delta_chi2: ArrayLike | None = None,
        *,
        steps: ArrayLike | None = None,
        n_eigenvectors: int | None = None,
        baseline: Role | None = None,
        origin: str = "given by the user",
        convention: Convention = "global-fit",
    ) -> Prior:
        """The set's prior. See `Prior` for the parameters.

        Without `delta_chi2`, the tolerance is the one recorded in the set or that of the catalogue; if there
        is neither, this raises. A nuclear set's proton baseline is by default an "uncertainty" that the fit
        allows for but does not update. It may also be "fitted" or, if it cancels in the data, "fixed".
        """
        if baseline not in (None, *ROLES):
            raise InputError(f"baseline is {baseline!r}; choose from {', '.join(ROLES)}")
        tolerances = create_tolerances(resolve_delta_chi2(delta_chi2, convention), steps, origin)
        prior = Prior.__new__(Prior)
        prior._core_prior = self._core_set.prior(
            tolerances, n_eigenvectors, baseline == "fitted", baseline == "fixed"
        )
        prior._fitted_sets, prior._source_set = (self._get_reference(),), self
        prior._baseline_count = len(self._get_baseline_members())
        if baseline == "uncertainty":
            known = self._core_set.info.known_tolerance()
            if (
                known is None
                or len(known.delta_chi2) <= prior._core_prior.n_fitted
                or not self.error_type.startswith("hessian")
            ):
                raise InputError(f"{self.name} has no baseline pairs with a known tolerance")
            unfitted_tolerances = known.delta_chi2[prior._core_prior.n_fitted :]
            prior._core_prior = prior._core_prior.with_uncertain_tolerances(unfitted_tolerances)
        return prior._apply_convention(convention)

    def xf(
        self,
        flavour: ArrayLike,
        x: ArrayLike,
        q: ArrayLike,
        *,
        beyond_last_x: Literal["error", "zero", "nearest"] = "error",
    ) -> Floats:
        """x f(x, Q) for all members: (members, ...), where the PDG ids, x and Q (GeV) are broadcast.

        `beyond_last_x` selects the value between the last knot and x = 1, for a grid that ends early.
        """
        ids = as_floats(flavour, "flavour")
        if not np.all((ids == np.trunc(ids)) & (np.abs(ids) < 2**31)):
            raise InputError("a flavour must be a PDG id, such as 21 for the gluon")
        arrays = ids.astype(np.intc), as_floats(x, "x"), as_floats(q, "q")
        try:
            points: Any = np.broadcast_arrays(*arrays)
        except ValueError:
            shapes = ", ".join(str(array.shape) for array in arrays)
            raise InputError(
                f"flavour, x and q have the shapes {shapes}; for a grid use x[:, None]"
            ) from None
        policy = parse_beyond_last_x(beyond_last_x)
        with execution_context as execution:
            values = self._core_set.xf(
                points[0].ravel(), points[1].ravel(), points[2].ravel(), policy, execution
            )
        return values.reshape(self.n_members, *points[0].shape)

    def evaluate(self, expression: str, x: ArrayLike | None = None, q: ArrayLike | None = None) -> Floats:
        """A quantity such as "momentum(g, Q=100)" for all members: (members,).

        With `x` and `q` (GeV), which are broadcast, `expression` combines flavours, as "dbar-ubar" does, and
        the shape is (members, ...). Each flavour is x f. Points outside the grid are rejected.
        """
        from pdfreweight.model.quantities.evaluation import evaluate_quantity

        return evaluate_quantity(expression, self._select_members(self), x, q)

    def alpha_s(self, q: ArrayLike) -> Floats:
        """The strong coupling at Q (GeV) for all members: (members, ...)."""
        scales = as_floats(q, "q")
        return self._core_set.alpha_s(scales.ravel()).reshape(self.n_members, *scales.shape)

    def write(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a copy of the set, named after the directory `path`."""
        with stage_output() as staged_output:
            stage_sets(
                staged_output,
                [NewSet(self, _core.identity_mixing(self._core_set.info.layout), path)],
                overwrite,
            )

    def _get_reference(self) -> SetReference:
        is_derived = "ReweightFormat" in self._core_set.info.header
        return SetReference(self.name, str(self.path), is_derived, f"{self._core_set.fingerprint():016x}")

    def _get_default_x(self, point_count: int) -> Floats:
        """The values of x at which figures and studies evaluate the PDFs by default."""
        knots = self._core_set.member(0).x
        return np.geomspace(max(1e-4, knots[0]), min(0.8, knots[-1]), point_count)

    def _mix_members(self, coefficients: _core.MixingMatrix | Floats) -> PDFSet:
        if isinstance(coefficients, np.ndarray):
            coefficients = _core.MixingMatrix(coefficients)
        mixed = PDFSet.__new__(PDFSet)
        mixed._mixing_coefficients = coefficients
        with execution_context as execution:
            mixed._core_set = self._core_set.mixed(coefficients, execution)
        return mixed

    def _evaluate_members(self, values: Floats) -> tuple[_core.MemberLayout, Floats]:
        return self._core_set.checked_layout(), values

    def _get_source_set(self) -> PDFSet:
        return self

    def _get_baseline_members(self) -> range:
        return find_baseline_members(self._core_set.info)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_referenced_set, (self._get_reference(), self._given_error_type)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # it is immutable, and its files may have been removed since

    def __len__(self) -> int:
        return self.n_members

    def __repr__(self) -> str:
        return f"<PDFSet {self.name}: {self.n_members} members, {self.error_type or 'no error type'}>"


def load_referenced_set(reference: SetReference, error_type: str | None) -> PDFSet:
    """From its path or, as on another machine, by its name. Its values must not have changed."""
    try:
        pdf = PDFSet(reference.path, error_type=error_type)
    except InputError:
        pdf = PDFSet(reference.name, error_type=error_type)
    if not pdf._get_reference().is_same_set(reference):
        raise InputError(f"{pdf.path} differs from the set {reference.name} that was used; install that set")
    return pdf


class NewSet(NamedTuple):
    source: PDFSet
    mixing: _core.Mixing
    directory: str | os.PathLike[str]


def stage_sets(
    staged_output: _core.StagedOutput,
    sets: Iterable[NewSet],
    overwrite: bool,
    drop_variations: bool = False,
    force: bool = False,
) -> None:
    core_sets = [_core.NewSet(pdf._core_set, mixing, directory) for pdf, mixing, directory in sets]
    with execution_context as execution:
        _core.write_sets(core_sets, overwrite, drop_variations, force, staged_output, execution)


def find_baseline_members(info: _core.SetInfo) -> range:
    known = info.known_tolerance()
    return range(known.n_own + 1, info.layout.n_core + 1) if known else range(0)


def list_member_roles(info: _core.SetInfo) -> list[str]:
    layout, baseline = info.layout, find_baseline_members(info)
    return [("baseline " if i in baseline else "") + layout.role(i) for i in range(layout.n_members)]
