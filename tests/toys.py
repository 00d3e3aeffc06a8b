"""Seeded problems and tiny LHAPDF sets."""

import numpy as np

import pdfreweight as pr


def make_predictions(rng, n_eigenvectors=5, n_points=12, curvature=0.1):
    """Return predictions of an asymmetric Hessian set: central values near 10, slopes of order 1."""
    central = rng.uniform(8, 12, n_points)
    slope = rng.normal(size=(n_eigenvectors, n_points))
    quadratic_term = curvature * rng.normal(size=(n_eigenvectors, n_points))
    return np.vstack(
        [
            central,
            np.stack([central + slope + quadratic_term, central - slope + quadratic_term], 1).reshape(
                -1, n_points
            ),
        ]
    )


def make_dataset_arguments(rng, n_eigenvectors=5, n_points=12, n_sources=3, curvature=0.1, offset=0.5):
    """Return the keyword arguments of a random `Dataset`."""
    predictions = make_predictions(rng, n_eigenvectors, n_points, curvature)
    return {
        "values": predictions[0] + offset * rng.normal(size=n_points),
        "predictions": predictions,
        "uncorrelated": rng.uniform(0.2, 0.6, n_points),
        "correlated": 0.3 * rng.normal(size=(n_points, n_sources)),
    }


def make_dataset(rng, **sizes):
    return pr.Dataset(**make_dataset_arguments(rng, **sizes))


X = (1e-4, 1e-3, 0.01, 0.1, 0.3, 0.6, 1.0)
Q = ((1.0, 1.5, 2.5, 4.0), (4.0, 10.0, 100.0, 1000.0))
FLAVOURS = (-1, 1, 2, 21)


def format_member(seed, x=X, q=Q, flavours=FLAVOURS, header="", separator="---", digits=9):
    rng = np.random.default_rng(seed)
    lines = [f"PdfType: {'error' if seed else 'central'}", "Format: lhagrid1", *header.splitlines(), "---"]
    for q_knots in q:
        lines += [" ".join(map(str, knots)) for knots in (x, q_knots, flavours)]
        for x_knot in x:
            for scale in q_knots:
                values = (
                    (1.01 - x_knot) ** 3
                    * x_knot**-0.2
                    * (1 + np.log(scale))
                    * rng.uniform(0.8, 1.2, len(flavours))
                )
                lines.append(" ".join(f"{value:.{digits - 1}e}" for value in values))
        lines.append(separator)
    return "\n".join(lines) + "\n"


def write_set(directory, n_members=5, info=None, members=None, **member_options):
    """`info` overrides metadata (None deletes a key); `members` maps an index to `format_member` options."""
    entries = {
        "SetDesc": "'A toy'",
        "SetIndex": 999,
        "Format": "lhagrid1",
        "DataVersion": 1,
        "NumMembers": n_members,
        "Flavors": list(member_options.get("flavours", FLAVOURS)),
        "ErrorType": "hessian",
        "AlphaS_Type": "ipol",
        "AlphaS_Qs": [1, 2, 4, 4, 10, 100, 1000],
        "AlphaS_Vals": [0.45, 0.3, 0.23, 0.231, 0.18, 0.117, 0.088],
    } | (info or {})
    directory.mkdir(parents=True)
    (directory / f"{directory.name}.info").write_text(
        "".join(f"{k}: {v}\n" for k, v in entries.items() if v is not None)
    )
    for member in range(n_members):
        text = format_member(member, **member_options | (members or {}).get(member, {}))
        (directory / f"{directory.name}_{member:04d}.dat").write_text(text)
    return directory


def make_gluon_dataset(pdf, error=0.03):
    """Return a data set whose values are 3% above the gluon of the central member."""
    predictions = pdf.xf(21, [0.001, 0.02, 0.2], 10)
    return pr.Dataset(1.03 * predictions[0], predictions, uncorrelated=error * predictions[0], name="gluon")


def read_directory_contents(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}
