"""The squared CKM elements that weight the pairs of partons of W production."""

from itertools import product

import numpy as np

from pdfreweight.theory.applgrid.root_file import RootDirectory

# The factor of a pair of PDG ids. A quark with a gluon has the sum over the quark's partners.
type CkmFactors = dict[tuple[int, int], float]

GLUON = 21
_QUARKS = (*range(-6, 0), *range(1, 7))
_DEFAULT_MATRIX = np.array([[0.975, 0.222, 0], [0.222, 0.975, 0], [0, 0, 0]])
_MAX_ELEMENT = 10  # not 1, because fitted or modified matrices need not be unitary
_SQUARED_SIZES = {13**2: 13, 14**2: 14}


class CkmMatrix:
    """The matrix of a file, which is validated only if a channel needs it."""

    def __init__(self, grid: RootDirectory) -> None:
        self._grid = grid
        self._key = next((name for name in ("CKM", "CKM2") if name in grid), None)
        self._values = _DEFAULT_MATRIX.ravel() if self._key is None else grid.read_vector(self._key)
        self.is_used = False

    @property
    def is_default(self) -> bool:
        return self._key is None

    def build_factors(self, charge: int) -> CkmFactors:
        self.is_used = True
        values, is_squared = self._values, self._key == "CKM2"
        if (
            len(values) not in (_SQUARED_SIZES if is_squared else [9])
            or not (np.abs(values) <= _MAX_ELEMENT).all()
        ):
            raise self._grid.build_error(str(self._key), f"its {len(values)} entries are no CKM matrix")
        if is_squared:
            squares = values.reshape(_SQUARED_SIZES[len(values)], -1)[:13, :13]
        else:
            squares = np.zeros((13, 13))
            up, down = 6 + charge * np.array([2, 4, 6]), 6 - charge * np.array([1, 3, 5])
            squares[np.ix_(up, down)] = values.reshape(3, 3) ** 2
            squares = squares + squares.T
        rows = squares.tolist()
        factors = {
            (first, second): rows[first + 6][second + 6] for first, second in product(_QUARKS, _QUARKS)
        }
        for quark in _QUARKS:
            factors[quark, GLUON] = factors[GLUON, quark] = sum(rows[quark + 6])
        return factors | {(GLUON, GLUON): 1.0}
