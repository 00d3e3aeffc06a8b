"""The verdicts on seeded toy experiments, as a Markdown table. See docs/validation.md."""

import argparse
import itertools
from collections import Counter

import numpy as np

import pdfreweight as pr

POINT_COUNT, SYSTEMATIC_COUNT, REPLICA_COUNT = 120, 10, 200
CENTRAL_VALUE = 1000.0
SIGMAS_AT_90_PERCENT = 1.6448536269514722
CONFLICTS = "one eigenvector", "five eigenvectors", "systematic"


class ToyExperiment:
    """Along the k-th best-measured direction, the PDF uncertainty is 10 / k times the uncorrelated one."""

    def __init__(self, error_type: str, tolerance: float, eigenvector_count: int) -> None:
        self.error_type = error_type
        self.rng = rng = np.random.default_rng([int(tolerance), eigenvector_count, len(error_type)])
        shapes = rng.normal(size=(eigenvector_count, POINT_COUNT)) / np.sqrt(POINT_COUNT)
        self.axes = np.linalg.qr(rng.normal(size=(eigenvector_count, eigenvector_count)))[0]
        self.slopes = self.axes * (10 / np.arange(1, eigenvector_count + 1)) @ shapes
        self.systematics = 0.5 * rng.normal(size=(POINT_COUNT, SYSTEMATIC_COUNT))
        if error_type == "replicas":
            self.curvatures = np.zeros_like(self.slopes)
            self.prior = pr.Prior(REPLICA_COUNT, tolerance, error_type=error_type)
        else:
            self.curvatures = 0.02 * rng.normal(size=(eigenvector_count, 1)) * self.slopes
            self.prior = pr.Prior(eigenvector_count, tolerance, confidence_level=90)
            steps = SIGMAS_AT_90_PERCENT * np.kron(np.eye(eigenvector_count), [[1], [-1]])
            self.hessian_members = self.compute_predictions(np.vstack([0 * steps[0], steps]))

    def compute_predictions(self, w: np.ndarray) -> np.ndarray:
        """`w` is in standard deviations along the eigenvectors."""
        return CENTRAL_VALUE + w @ self.slopes + w**2 @ self.curvatures

    def draw_members(self) -> np.ndarray:
        if self.error_type != "replicas":
            return self.hessian_members
        replicas = self.compute_predictions(self.rng.normal(size=(REPLICA_COUNT, len(self.axes))))
        return np.vstack([replicas.mean(axis=0), replicas])

    def draw_dataset(self, conflict: str | None = None) -> pr.Dataset:
        """A conflict sets the truth to five sigma: along the best-measured directions, or in a systematic."""
        truth, nuisances = self.rng.normal(size=len(self.axes)), self.rng.normal(size=SYSTEMATIC_COUNT)
        if conflict:
            shifted = dict(zip(CONFLICTS, (truth[:1], truth[:5], nuisances[:1]), strict=True))[conflict]
            shifted[:] = self.rng.choice([-5, 5], len(shifted))
        noise = self.systematics @ nuisances + self.rng.normal(size=POINT_COUNT)
        values = self.compute_predictions(self.axes @ truth) + noise
        return pr.Dataset(values, self.draw_members(), uncorrelated=1, correlated=self.systematics)

    def count_verdicts(self, toy_count: int, conflict: str | None = None) -> Counter[str]:
        results = (pr.profile(self.prior, self.draw_dataset(conflict)) for _ in range(toy_count))
        return Counter(result.verdict.trust for result in results)


def format_row(error_type: str, tolerance: float, eigenvector_count: int, toy_count: int) -> str:
    experiment = ToyExperiment(error_type, tolerance, eigenvector_count)
    consistent = experiment.count_verdicts(toy_count)
    counts = [consistent["caution"], consistent["unreliable"]]
    counts += [
        toy_count - experiment.count_verdicts(toy_count, conflict)["reliable"] for conflict in CONFLICTS
    ]
    cells = [error_type, tolerance, eigenvector_count, *(f"{count / toy_count:.1%}" for count in counts)]
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toys", type=int, default=200, help="the number of experiments of each kind")
    toy_count = parser.parse_args().toys
    print(
        "| Set | Tolerance | Eigenvectors | Caution | Unreliable | Flagged: " + " | ".join(CONFLICTS) + " |"
    )
    print("|---" * 8 + "|")
    for settings in itertools.product(["hessian", "replicas"], [1, 10, 100], [5, 30, 300]):
        print(format_row(*settings, toy_count), flush=True)


if __name__ == "__main__":
    main()
