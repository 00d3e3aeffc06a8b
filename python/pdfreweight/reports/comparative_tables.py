"""The tables that have all runs side by side. Importing this module does not import matplotlib."""

from collections.abc import Callable, Iterator, Sequence

from pdfreweight.reports.chi2_table import list_chi2_tables
from pdfreweight.reports.parameter_table import list_parameter_tables
from pdfreweight.reports.quantity_table import list_quantity_tables
from pdfreweight.reports.table import Table
from pdfreweight.results.comparison import Run

_COMPARATIVE_TABLES: list[Callable[[Sequence[Run]], Iterator[Table]]] = [
    list_chi2_tables,
    list_quantity_tables,
    list_parameter_tables,
]


def list_comparative_tables(runs: Sequence[Run]) -> list[Table]:
    return [table for list_tables in _COMPARATIVE_TABLES for table in list_tables(runs) if table.rows]
