"""Reference implementation of the chi2 of paper 2 with a dense covariance, independent of the core."""

import numpy as np


def compute_dense_covariance(arguments):
    beta = arguments.get("correlated", np.zeros((len(arguments["values"]), 0)))
    return np.diag(arguments["uncorrelated"] ** 2) + beta @ beta.T + arguments.get("covariance", 0)


class Model:
    def __init__(self, arguments, delta_chi2, steps=None, linear=False):
        y = arguments["predictions"]
        tolerances = np.broadcast_to(delta_chi2, len(y) - 1)
        steps = np.sqrt(tolerances) if steps is None else np.abs(steps)
        plus, minus, r = tolerances[::2], tolerances[1::2], steps[::2] / steps[1::2]
        self.a = (plus * (r**-2 + 1 / r) + minus * (r + r**2)) / 4  # Eq. (28)
        self.b = (plus * (r**-2 + 2 / r + 1) - minus * (1 + 2 * r + r**2)) / 8  # Eq. (29)
        p, m = (y[1::2] - y[0]).T, (y[2::2] - y[0]).T
        self.d = (p - m) / 2 if linear else (p / r - r * m) / 2  # Eq. (23)
        self.e = 0 * p if linear else ((1 + 1 / r) * p + (1 + r) * m) / 4  # Eq. (24)
        self.central, self.values, self.r = y[0], arguments["values"], r
        self.tolerances = plus, minus
        self.inverse_covariance = np.linalg.inv(compute_dense_covariance(arguments))

    def predict(self, w):
        return self.central + self.d @ w + self.e @ w**2

    def compute_data_chi2(self, w):
        residual = self.predict(w) - self.values
        return residual @ self.inverse_covariance @ residual

    def compute_chi2(self, w):
        return self.a @ w**2 + self.b @ w**3 + self.compute_data_chi2(w)

    def replace_cubics(self, eigenvectors, w):
        """Replace the cubic of each of `eigenvectors` by the parabola through the error member at sign(w)."""
        tolerances = np.where(w > 0, *self.tolerances)
        member_positions = np.where(w > 0, 2 * self.r, 2) / (1 + self.r)
        self.a[eigenvectors], self.b[eigenvectors] = (tolerances / member_positions**2)[eigenvectors], 0

    def compute_derivatives(self, w):
        slopes, pull = self.d + 2 * self.e * w, self.inverse_covariance @ (self.predict(w) - self.values)
        gradient = 2 * self.a * w + 3 * self.b * w**2 + 2 * pull @ slopes
        diagonal = 2 * self.a + 6 * self.b * w + 4 * pull @ self.e
        return gradient, np.diag(diagonal) + 2 * slopes.T @ self.inverse_covariance @ slopes

    def compute_w(self, coefficients):
        """Return the coordinates w of the member that a row of a quadratic mixing matrix describes."""
        plus, minus, r = coefficients[1::2], coefficients[2::2], self.r
        return 2 * (r * plus - minus) / (1 + r)
