"""The core's convolution against a direct sum over `PDFSet.xf`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
from pdfreweight import _core
from pdfreweight.execution import execution_context
from theory.grid_toys import write_scaled_set

CHANNELS = [
    [(21, 0, 1.0)],
    [(2, -1, 0.5), (1, -1, 0.5), (-1, 2, 2.0), (2, -1, 0.25)],
    [(22, 21, 1), (1, 1, 1)],
]
SCALES = np.array([0.5, 1.4, 4.75, 91.0, 91.0, 1e7])  # below the knots, on thresholds, repeated and above


def check_convolution(sets, members):
    """Sparse random weights, at nodes that include extrapolated ones."""
    generator, subgrids = np.random.default_rng(0), []
    expected = np.zeros((len(members[0]), 2))
    for bin_index, channel in ((index, channel) for index in range(2) for channel in CHANNELS):
        x = [np.geomspace(0.9, 1e-11, 30 + bin_index), np.linspace(0.01, 0.95, 27)][: len(sets)]
        weights = generator.random((len(SCALES), len(x[0]), len(x[1]) if len(sets) == 2 else 1))
        weights *= (generator.random(weights.shape) < 0.3) * x[0][:, None] ** 1.3
        weights[:, :2], weights[3:, :, 1:4], weights[1, :, :-1] = 0, 0, 0
        x2, matrix = x[1] if len(sets) == 2 else np.empty(0), weights.reshape(-1, weights.shape[2])
        subgrids.append(_core.Subgrid(bin_index, 2, 3.0, channel, SCALES + 2, SCALES, x[0], x2, matrix))
        couplings = sets[0].alpha_s(SCALES + 2)[members[0]]
        for *flavours, factor in channel:
            f = [
                pdf.xf(flavour, nodes, SCALES[:, None])[indices] / nodes
                for pdf, indices, flavour, nodes in zip(sets, members, flavours, x, strict=False)
            ]
            second = f[1] if len(sets) == 2 else np.ones((*couplings.shape, 1))
            expected[:, bin_index] += (
                3 * factor * np.einsum("ms,sij,msi,msj->m", couplings**2, weights, f[0], second)
            )
    beams = [_core.Beam(pdf._core_set, indices, False) for pdf, indices in zip(sets, members, strict=True)]
    with execution_context as execution:
        actual = _core.convolve(subgrids, 2, beams, 0, _core.BeyondLastX.error, execution)
    assert_allclose(actual, expected, rtol=1e-11)


@pytest.mark.parametrize("name", ["CT18NNLO", "MMHT2014nlo68cl"])
def test_convolution_matches_direct_sum_for_published_set(real_sets, name):
    pdf, members = pr.PDFSet(name), list(range(29))
    check_convolution([pdf], [members])
    check_convolution([pdf, pdf], [members, members])
    check_convolution([pdf, pdf], [[0, 5, 5], [7, 0, 1]])


@pytest.mark.parametrize(
    "settings", [{"ForcePositive": 1}, {"Interpolator": "linear"}, {"Extrapolator": "nearest"}]
)
def test_convolution_applies_settings_of_each_member(tmp_path, real_sets, settings):
    write_scaled_set(tmp_path / "Toy", [-1, 1, 1, 1])
    member_file = tmp_path / "Toy" / "Toy_0002.dat"
    member_file.write_text(
        "".join(f"{key}: {value}\n" for key, value in settings.items()) + member_file.read_text()
    )
    check_convolution([pr.PDFSet("CT18NNLO"), pr.PDFSet(tmp_path / "Toy")], 2 * [list(range(5))])
