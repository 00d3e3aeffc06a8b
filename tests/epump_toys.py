"""Toy ePump files that the tests of the readers and of the command share."""

import numpy as np

PERCENT = "* a comment\ncolumns\n1 2 3 4 5\n7 TeV points\n1 20 3 4 10 1d-3\n2 40 6 8 -5 1d-3\n"
ABSOLUTE = "columns\n1 1 2 3 4\npoints\n20 1 2 3\n40 1 4 1\n"
THEORY = "*\ncolumn\n2\ncentral\n1 10\n2 50\nplus\n1 12\n2 51\nminus\n1 8\n2 49\n"
JOB = "+++\n1 1 N N N 1\n+++\nx 2 Y 4 1\n"


def compute_expected_chi2(beta, data=(20, 40), copies=1):
    """The linear fit's minimum, as a chi2 with the PDF error in the covariance."""
    covariance = (np.diag([25, 100]) + np.outer(beta, beta)) / copies + np.outer([2, 1], [2, 1])
    residual = np.subtract(data, [10, 50])
    return residual @ np.linalg.solve(covariance, residual)
