"""The options of a reader in the form that `DatasetOrigin` records."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pdfreweight.model.pdf_set import PDFSet


def encode_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """`options` with JSON-serialisable values: a list for a sequence or array, and the path for a set."""
    return {key: _encode_value(value) for key, value in options.items()}


def _encode_value(value: Any) -> Any:
    if isinstance(value, PDFSet):
        return str(value.path)
    if callable(value):
        return f"function {getattr(value, '__name__', type(value).__name__)}"
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_encode_value(item) for item in value]
    return value
