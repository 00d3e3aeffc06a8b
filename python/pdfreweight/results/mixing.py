"""New members as linear combinations of old ones: the outcome of every operation."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, flatten_observable
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.model.ensemble import Ensemble
from pdfreweight.model.pdf_set import NewSet, PDFSet, load_referenced_set, stage_sets
from pdfreweight.model.prior import create_provenance
from pdfreweight.model.provenance import SetReference
from pdfreweight.model.set_loading import SetSource
from pdfreweight.model.staging import stage_output
from pdfreweight.results.mixing_record import decode_mixing, encode_mixing
from pdfreweight.results.output import Output, list_input_paths, write_output
from pdfreweight.results.record import (
    BASE_FORMAT_VERSION,
    FACTORS_FORMAT_VERSION,
    Record,
    decode_array,
    decode_values,
    encode_record,
)
from pdfreweight.results.summary import Summary, Verdict

if TYPE_CHECKING:
    from pdfreweight.results.quantities import Quantity


class Mixing(Ensemble):
    """A new set, given by its mixing matrix. `uncertainty` and `correlation` are those of the new set."""

    method: ClassVar[str] = "convert"

    written_set: str | None = None  # the name of the set that the run wrote beside result.json

    # The transaction that `run_analysis` committed, and what its report had to omit.
    _output: Output | None = None
    _report_omissions: tuple[str, ...] = ()

    # Of a loaded or unpickled result, whose attributes are decoded from it.
    _stored_record: Record | None = None

    def __init__(self, core_mixing: _core.Mixing, original_set: SetReference | None = None) -> None:
        self._core_mixing = core_mixing
        self.inputs = {"pdf": original_set and original_set.to_record()}
        if original_set is not None:
            core_mixing.provenance = create_provenance(original_set, core_mixing.provenance.data_fingerprints)

    @cached_property
    def inputs(self) -> Record:
        """The original set, and the path and SHA-256 of each input file."""
        return {}

    @cached_property
    def settings(self) -> Record:
        """The options of the method."""
        return {}

    @cached_property
    def studies(self) -> Record:
        """The studies that the run stored, as in result.json."""
        return {}

    @cached_property
    def figure_options(self) -> Record:
        """The figure options that the run was given. They are the defaults of a later report."""
        return {}

    @cached_property
    def quantities(self) -> list[Quantity]:
        """The values of the option `quantity`, before and after."""
        return []

    @property
    def mixing_matrix(self) -> Floats:
        """(new members, old members). Each row sums to one.

        The dense matrix is built on each access. For a large replica set, `apply` is much cheaper.
        """
        matrix = self._core_mixing.coefficients
        matrix.flags.writeable = False
        return matrix

    @cached_property
    def verdict(self) -> Verdict | None:
        objection = self._core_mixing.objection
        return Verdict("unusable", [objection], []) if objection else None

    @property
    def summary(self) -> Summary:
        """The title, the table and the verdict that `print` shows."""
        mixing = self._core_mixing
        old, new = (f"{each.n_members} ({each.error_type})" for each in (mixing.old_layout, mixing.layout))
        return Summary(mixing.description.capitalize(), [("members", f"{old} -> {new}")], self.verdict)

    @property
    def record(self) -> Record:
        """The content of result.json."""
        record: Record = json.loads(encode_record(self._get_record()))
        return record

    def apply(self, observable: ArrayLike) -> Floats:
        """An observable for the new members: (old members, ...) -> (new members, ...)."""
        values, shape = flatten_observable(observable)
        mixed = apply_mixing(self._core_mixing, values)[1]
        return mixed.reshape(len(mixed), *shape)

    def write(
        self,
        pdf: PDFSet | SetSource,
        path: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        drop_variations: bool = False,
        force: bool = False,
    ) -> None:
        """Write the new LHAPDF set, named after the directory `path`. It appears completely or not at all.

        `overwrite` replaces an earlier output, but never `pdf` itself or anything else. `drop_variations`
        omits parameter variations such as those of alpha_s, which is needed if they have other knots. `force`
        writes a set whose N_eff is too low.
        """
        new_set = NewSet(pdf if isinstance(pdf, PDFSet) else PDFSet(pdf), self._core_mixing, path)
        self._check_original_set(new_set.source)
        with stage_output() as staged_output:
            stage_sets(staged_output, [new_set], overwrite, drop_variations, force)

    def save(self, directory: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write `directory`/result.json for `load`. Replacing a result also removes its report and sets."""
        output = Output(Path(directory), self._get_record())
        write_output(output, list_input_paths(self.inputs), overwrite=overwrite, keep_newer_sets=True)

    def original_set(self) -> PDFSet | None:
        """The set that was reweighted, from its recorded path or else by name; None if there was none."""
        reference = decode_set_reference(self.inputs)
        return reference and load_referenced_set(reference, self._core_mixing.old_layout.error_type)

    def _check_original_set(self, pdf: PDFSet) -> None:
        original_set = decode_set_reference(self.inputs)
        if original_set and not original_set.is_same_set(pdf._get_reference()):
            raise InputError(
                f"the result was computed for the members of {original_set.name}, but {pdf.path} is another "
                "set; give the original set, or compute the result again"
            )

    def _evaluate_members(self, values: Floats) -> tuple[_core.MemberLayout, Floats]:
        return apply_mixing(self._core_mixing, values)

    def _get_member_mixing(self) -> _core.Mixing | None:
        return self._core_mixing

    def _get_baseline_members(self) -> range:
        return self._find_new_baseline(0)

    def _find_new_baseline(self, original_count: int) -> range:
        """`original_count` baseline members of the original set remain a baseline unless they are fitted."""
        mixing = self._get_member_mixing() or self._core_mixing
        end = 1 + mixing.layout.n_core
        carried_count = mixing.n_carried - (mixing.layout.n_members - end)
        return range(end - (mixing.n_baseline or min(original_count, carried_count)), end)

    def _get_source_set(self) -> PDFSet:
        self._source_set = self._source_set or self.original_set()
        return super()._get_source_set()

    def _get_record(self) -> Record:
        """The content of result.json, with arrays in place of long lists."""
        is_factored = self._core_mixing.matrix.factors is not None
        return self._stored_record or {
            "format_version": FACTORS_FORMAT_VERSION if is_factored else BASE_FORMAT_VERSION,
            "pdfreweight_version": _core.__version__,
            "written_set": self.written_set,
            "method": self.method,
            "inputs": self.inputs,
            "settings": self.settings,
            **self._encode_attributes(),
            **({"figure_options": self.figure_options} if self.figure_options else {}),
            **({"studies": self.studies} if self.studies else {}),
            **(
                {"quantities": [quantity._encode_record() for quantity in self.quantities]}
                if self.quantities
                else {}
            ),
        }

    def _encode_attributes(self) -> Record:
        return {"mixing": encode_mixing(self._core_mixing)}

    @classmethod
    def _decode_attributes(cls, record: Record) -> Record:
        """The instance dictionary of a loaded result."""
        keys = "inputs", "settings", "studies", "figure_options"
        attributes: Record = {key: record[key] for key in keys if key in record}
        if not all(isinstance(value, dict) for value in attributes.values()):
            raise TypeError("inputs, settings, studies and figure_options must be mappings")
        attributes["_core_mixing"] = decode_mixing(record["mixing"], decode_set_reference(record["inputs"]))
        if "quantities" in record:
            from pdfreweight.results.quantities import decode_quantity

            attributes["quantities"] = [*map(decode_quantity, record["quantities"])]
        return attributes | decode_values(record, written_set=str | None)

    @classmethod
    def _restore(cls, record: Record) -> Self:
        result = cls.__new__(cls)
        result.__dict__.update(cls._decode_attributes(record), _stored_record=record)
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return self._restore, (self._get_record(),)

    def __repr__(self) -> str:
        return self.summary.format_text()

    def _repr_html_(self) -> str:
        return self.summary.format_html()


class Compression(Mixing):
    """`eigenvalues` are descending, and `variance_lost` is a fraction for each observable."""

    eigenvalues: Floats
    variance_lost: Floats
    variance_shares: Floats | None = None  # after an optimisation: (new pairs, observables)

    @property
    def summary(self) -> Summary:
        summary, lost = super().summary, self.variance_lost
        row = "variance lost", f"at most {lost.max():.2%}, median {np.median(lost):.2%}"
        return summary._replace(rows=[*summary.rows, row])

    def _encode_attributes(self) -> Record:
        accuracy = {"eigenvalues": self.eigenvalues, "variance_lost": self.variance_lost}
        if self.variance_shares is not None:
            accuracy["variance_shares"] = self.variance_shares
        return accuracy | super()._encode_attributes()

    @classmethod
    def _decode_attributes(cls, record: Record) -> Record:
        shares = decode_array(record, "variance_shares", None, None) if "variance_shares" in record else None
        return super()._decode_attributes(record) | {
            "variance_shares": shares,
            "eigenvalues": decode_array(record, "eigenvalues", None),
            "variance_lost": decode_array(record, "variance_lost", *np.shape(record["variance_lost"])),
        }


def apply_mixing(mixing: _core.Mixing, values: Floats) -> tuple[_core.MemberLayout, Floats]:
    """The layout and values of the new members, which omit the unfitted ones if `values` does."""
    with execution_context as execution:
        mixed = mixing.apply(values, execution)
    return mixing.layout.leading(len(mixed)), mixed


def decode_set_reference(inputs: Record) -> SetReference | None:
    entry = inputs.get("pdf")
    return (
        SetReference(str(entry["name"]), str(entry["path"]), fingerprint=str(entry.get("fingerprint", "")))
        if entry
        else None
    )
