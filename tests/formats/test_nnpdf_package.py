"""The published data sets, against nnpdf_data's own loader and plain NumPy."""

import os
from collections import Counter

import numpy as np
import pytest

import pdfreweight as pr
from conftest import skip_or_fail
from pdfreweight.formats.nnpdf import read_commondata
from pdfreweight.formats.nnpdf.package import find_package_directory
from pdfreweight.formats.yaml_file import read_yaml
from pdfreweight.options.reading import ReadOptions


@pytest.fixture(scope="module", autouse=True)
def package_directory():
    try:
        return find_package_directory()
    except pr.InputError as error:
        skip_or_fail(str(error))


def read_packaged(name, **options):
    return read_commondata(f"nnpdf:{name}", ReadOptions(**options))


def load_with_nnpdf(name, variant=None):
    from nnpdf_data.commondataparser import load_commondata, parse_new_metadata

    directory, observable = name.rsplit("_", 1)
    return load_commondata(
        parse_new_metadata(find_package_directory() / directory / "metadata.yaml", observable, variant)
    )


def compute_reference_covariance(loaded, t0=None):
    """The joint covariance of sets from `load_with_nnpdf`, at the data or at the predictions `t0`."""
    offsets = np.cumsum([0, *(item.ndata for item in loaded)])
    total, shared = np.zeros((offsets[-1], offsets[-1])), {}
    for i, item in enumerate(loaded):
        rows = slice(offsets[i], offsets[i + 1])
        total[rows, rows] += np.diag(item.stat_errors.to_numpy() ** 2)
        errors = item.systematic_errors(None if t0 is None else t0[i])
        for kind, column in zip(errors.columns, errors.to_numpy().T, strict=True):
            if kind in ("UNCORR", "THEORYUNCORR"):
                total[rows, rows] += np.diag(column**2)
            elif kind in ("CORR", "THEORYCORR"):
                total[rows, rows] += np.outer(column, column)
            else:
                shared.setdefault(kind, np.zeros(offsets[-1]))[rows] = column
    return total + sum(np.outer(column, column) for column in shared.values())


def compute_covariance(data):
    return np.diag(data.uncorrelated**2) + (data.correlated @ data.correlated.T if data.n_sources else 0)


def run_profile(measurements, predictions):
    item = zip(measurements, predictions, strict=True)
    datasets = [data.with_predictions(np.outer([1, 1.01, 0.99], prediction)) for data, prediction in item]
    return pr.profile(pr.Prior(1, 1), datasets)


def make_dummy_prediction(data):
    return data.values * (1.05 + 0.01 * np.cos(np.arange(len(data))))


@pytest.mark.parametrize(
    ("name", "variant"),
    [
        ("ATLAS_Z0_7TEV_46FB_CF-Y", None),  # misnamed uncertainties
        ("ATLAS_TTBAR_8TEV_LJ_DIF_YT-NORM", None),
        ("CMS_Z0J_8TEV_PT-Y", "sys_10"),  # THEORYUNCORR
        ("LHCB_Z0_8TEV_MUON_Y", None),
        ("HERA_NC_318GEV_EAVG_BOTTOM-SIGMARED", "legacy"),
        ("EMC_NC_250GEV_EM-F2C", "rzero"),
        ("COMPASS15_NC_NOTFIXED_MUD_G1", None),  # a value of zero
    ],
)
def test_covariance_at_the_data_and_t0_chi2(name, variant):
    data, loaded = read_packaged(name, variant=variant), load_with_nnpdf(name, variant)
    np.testing.assert_array_equal(data.values, loaded.get_cv())
    expected = compute_reference_covariance([loaded])
    scale = np.sqrt(np.outer(*[expected.diagonal()] * 2))
    np.testing.assert_allclose(compute_covariance(data) / scale, expected / scale, rtol=0, atol=1e-12)

    prediction = make_dummy_prediction(data)
    residual = prediction - data.values
    chi2 = residual @ np.linalg.solve(compute_reference_covariance([loaded], [prediction]), residual)
    assert run_profile([data], [prediction]).chi2_before == pytest.approx(chi2, rel=1e-8)


@pytest.mark.parametrize(
    "names",
    [
        ("ATLAS_WPWM_7TEV_46FB_CC-ETA", "ATLAS_Z0_7TEV_46FB_CF-Y"),
        ("LHCB_Z0_8TEV_MUON_Y", "LHCB_WPWM_8TEV_MUON_Y"),
    ],
)
def test_data_sets_with_shared_systematics(names):
    data, loaded = [read_packaged(name) for name in names], [load_with_nnpdf(name) for name in names]
    predictions = [make_dummy_prediction(item) for item in data]
    residual = np.concatenate(
        [prediction - item.values for prediction, item in zip(predictions, data, strict=True)]
    )
    chi2 = residual @ np.linalg.solve(compute_reference_covariance(loaded, predictions), residual)
    assert run_profile(data, predictions).chi2_before == pytest.approx(chi2, rel=1e-8)
    independent_chi2 = sum(
        run_profile([item], [prediction]).chi2_before
        for item, prediction in zip(data, predictions, strict=True)
    )
    assert independent_chi2 != pytest.approx(chi2, rel=1e-4)


def test_uncertainties_are_matched_to_definitions_by_name():
    data = read_packaged("CMS_1JET_8TEV_PTY")
    luminosity = data.correlated[:, data.source_names.index("CMSLUMI12")]
    fitted = data.bins["pT_low"] >= 74  # below that, the uncertainty is not proportional to the value
    np.testing.assert_allclose((luminosity / data.values)[fitted], 0.026, rtol=1e-3)  # CMS's 2.6% of 2012
    assert any("NNPDF matches by position" in note for note in data.notes)


def test_name_lookup_ignores_case():
    for data in read_packaged("lhcb_z0_8tev_muon_y"), read_packaged("LHCB_Z0_8TEV_MUON", table=("y",)):
        assert data.name == "LHCB_Z0_8TEV_MUON_Y"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("ATLAS_WPMW_7TEV_46FB_CC-ETA", {}, "Close names: ATLAS_WPWM_7TEV_46FB"),
        ("../commondata/LHCB_Z0_8TEV_MUON", {}, "has no data set"),
        ("ATLASTTBARTOT7TEV", {}, "Give nnpdf:ATLAS_TTBAR_7TEV_TOT_X-SEC with `variant=legacy`"),
        ("ATLAS_Z0_7TEV_46FB_Y", {}, "no observable 'Y'. Choose from: .*CF-Y"),
        ("ATLAS_Z0_7TEV_46FB_CC-Y", {"table": ("CF-Y",)}, "Omit `table`"),
        ("EMC_NC_250GEV_EM-F2C", {}, "`variant`: legacy_dw, rzero"),
        ("NNPDF_POS_2P24GEV_F2C", {}, "theory constraint"),
    ],
)
def test_invalid_name_or_option_is_rejected(name, options, message):
    with pytest.raises(pr.InputError, match=message):
        read_packaged(name, **options)


def get_load_status(name, variant=None):
    try:
        data = read_packaged(name, variant=variant)
    except pr.InputError as error:
        return "needs a variant" if "`variant`" in str(error) else "rejected", str(error)
    try:
        assert np.isfinite(run_profile([data], [make_dummy_prediction(data)]).chi2_after)
    except pr.InputError as error:
        return "loads only", str(error)
    return "profiled", "; ".join(note for note in data.notes if "by position" in note)


@pytest.mark.skipif(not os.environ.get("PDFREWEIGHT_NNPDF_SWEEP"), reason="set PDFREWEIGHT_NNPDF_SWEEP=1")
def test_every_data_set(package_directory):
    default_counts, variant_counts, constraint_count = Counter(), Counter(), 0
    for path in sorted(package_directory.glob("*/metadata.yaml")):
        for entry in read_yaml(path)["implemented_observables"]:
            name = f"{path.parent.name}_{entry['observable_name']}"
            for variant in [None, *(entry.get("variants") or ())]:
                status, message = get_load_status(name, variant)
                if "theory constraint" in message:
                    constraint_count += variant is None
                    continue
                (variant_counts if variant else default_counts)[status] += 1
                if message:
                    print(f"{name} {variant or ''}: {status}: {message.replace(str(package_directory), '')}")
    print(
        f"measurements: {default_counts}\ntheir variants: {variant_counts}\nconstraints: {constraint_count}"
    )
    assert set(variant_counts) == {"profiled"}  # so a set that needs a variant works with any of them
    assert default_counts["profiled"] + default_counts["needs a variant"] >= 0.95 * default_counts.total()
