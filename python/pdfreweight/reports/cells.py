"""The types of table cells. They hold full precision; `rendering` rounds them for display."""

from typing import NamedTuple


class Estimate(NamedTuple):
    """A value with its uncertainty. `plus` and `minus` are magnitudes; without `minus` it is symmetric."""

    value: float
    plus: float
    minus: float | None = None
    decimals: int | None = None  # by default, as many as the uncertainty needs


class Uncertainty(NamedTuple):
    """An uncertainty without its value."""

    plus: float
    minus: float | None = None


class Chi2(NamedTuple):
    value: float
    point_count: int


class PValue(NamedTuple):
    value: float


class Fixed(NamedTuple):
    """A number that is displayed with a fixed count of decimals."""

    value: float
    decimals: int
    signed: bool = False


class Math(NamedTuple):
    """A label with mathematical notation."""

    text: str  # for the page, CSV and the terminal
    latex: str  # text mode; it is written unescaped, so users' text in it must pass through `escape_latex`
    has_scripts: bool = False  # on the page, `_x`, `_{xy}`, `^x` and `^{xy}` in `text` are scripts


type Label = str | Math
type Cell = Label | float | Estimate | Uncertainty | Chi2 | PValue | Fixed | None


def get_csv_fields(cell: Cell) -> dict[str, str | float | None]:
    """The unrounded content of `cell`, by the suffix of its CSV column."""
    match cell:
        case Estimate(value, error, None):
            return {"": value, "_error": error}
        case Estimate(value, plus, minus):
            return {"": value, "_plus": plus, "_minus": minus}
        case Uncertainty(value, None) | PValue(value) | Fixed(value):
            return {"": value}
        case Uncertainty(plus, minus):
            return {"_plus": plus, "_minus": minus}
        case Chi2(value, point_count):
            return {"": value, "_n_points": point_count}
        case Math(text):
            return {"": text}
        case _:
            return {"": cell}
