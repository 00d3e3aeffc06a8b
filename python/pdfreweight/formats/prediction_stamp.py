"""The line of text by which a file of predictions names its set."""

import re
from dataclasses import replace

from pdfreweight.model.predictions import Predictions
from pdfreweight.model.provenance import SetReference

_PREFIX = "predictions of the set "
_FK_TABLE_SUFFIX = " from an FK table"


def format_stamp(predictions: Predictions) -> str:
    """Empty if the set is not known. It has no delimiter, so a spreadsheet keeps it in one cell."""
    if (reference := predictions.predicted_set) is None:
        return ""
    name, suffix = re.sub(r'[\s",;#]', "_", reference.name), _FK_TABLE_SUFFIX * bool(predictions.fk_tables)
    return f"# {_PREFIX}{name} with fingerprint {reference.fingerprint}{suffix}"


def apply_stamp(predictions: Predictions, text: str, file_name: str) -> Predictions:
    """Add what the stamp in `text` states, if it has one."""
    if _PREFIX not in (text := " ".join(text.split())):
        return predictions
    match = re.search(
        rf'{_PREFIX}([^\s",;]+)(?: with fingerprint ([0-9a-f]{{16}}))?({_FK_TABLE_SUFFIX})?', text
    )
    if match is None:
        return predictions
    return replace(
        predictions,
        predicted_set=SetReference(match[1], "", fingerprint=match[2] or ""),
        fk_tables=(f"behind {file_name}",) if match[3] else (),
    )
