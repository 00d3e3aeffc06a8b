"""Downloading HEPData records, and reading them by name."""

import json

import numpy as np
import pytest

import pdfreweight as pr
import toys
from download_inputs import build_file_entries, build_tar
from mock_server import HTML_PAGE, build_attachment, build_html_response, build_record_zip, build_redirect

ORIGINAL_PATH, YAML_PATH = "/record/ins123?format=original", "/record/ins123?format=yaml"


def build_table(value):
    point = {"value": value, "errors": [{"label": "stat", "symerror": 0.5}]}
    column = {"header": {"name": "sigma"}, "values": [point]}
    return json.dumps({"independent_variables": [], "dependent_variables": [column]})


def build_record_response(version):
    return build_attachment(f"HEPData-ins123-v{version}.zip", build_record_zip({1: build_table(version)}))


def test_name_selects_highest_or_given_version(empty_server, command):
    empty_server.routes[ORIGINAL_PATH] = [build_record_response(9), build_record_response(10)]
    outputs = [command("download", "hepdata:ins123", "--source", empty_server.url) for _ in range(3)]
    assert outputs[0].startswith("Installed hepdata:ins123v9 as ")
    assert outputs[1].startswith("Installed hepdata:ins123v10 as ")
    assert outputs[2].startswith("hepdata:ins123v10 is already installed")
    assert pr.read_measurement("hepdata:ins123").values == [10]
    assert pr.read_measurement("HEPData:ins123v9#Table 1").values == [9]
    assert "version 10 of the record" in command("info", "hepdata:ins123")
    pr.download("hepdata:ins123v9", source=empty_server.url)
    assert len(empty_server.requested_paths) == 3


@pytest.mark.parametrize("name", ["hepdata:ins123", "hepdata:ins123v2"])
def test_missing_record_gives_download_command(empty_server, command, name):
    assert command("info", name, status=2).endswith(f"run: pdfreweight download {name}\n")
    with pytest.raises(pr.InputError, match=f"run: pdfreweight download {name}$"):
        pr.read_measurement(f"{name}#Table 1")


def test_card_result_stores_record_version(empty_server, command, tmp_path):
    empty_server.routes[ORIGINAL_PATH] = [build_record_response(2)]
    archive = pr.download("hepdata:ins123", source=empty_server.url)
    toys.write_set(tmp_path / "Toy")
    np.save("theory.npy", 2 + 0.01 * np.arange(len(pr.PDFSet("./Toy")))[:, None] * [1])
    (tmp_path / "cards").mkdir()
    (tmp_path / "cards/card.yaml").write_text(
        "{pdf: ../Toy, delta_chi2: 10, approx: linear, out: ../out, "
        "datasets: [{data: 'hepdata:ins123', theory: ../theory.npy}]}"
    )
    command("run", "cards/card.yaml")
    stored = json.dumps(json.loads((tmp_path / "out/result.json").read_text()))
    assert '"hepdata_record": "ins123", "hepdata_version": 2' in stored
    assert str(archive) in stored
    assert pr.load("out").chi2_before == 0


def test_named_record_equals_its_table_files(mock_downloads, shared):
    pr.download("hepdata:ins1118047")
    table, matrix = sorted((shared / "hepdata/cms-w-electron-asymmetry-7tev").iterdir())
    options = {"systematics": ["sys=ignore"], "column": "1"}
    expected = pr.read_measurement(table, add_covariance=matrix, **options)
    data = pr.read_measurement("hepdata:ins1118047#1", add_covariance="hepdata:ins1118047#Table 2", **options)
    np.testing.assert_array_equal(data.values, expected.values)
    np.testing.assert_array_equal(data.covariance, expected.covariance)
    assert data.origin.identities == expected.origin.identities == (("ins1118047/t1", "ins1118047"),)


def test_upload_without_yaml_is_requested_again_as_yaml(empty_server):
    converted = build_tar(
        build_file_entries({"Table1.yaml": build_table(7).encode()}, "HEPData-ins123-v1-yaml")
    )
    empty_server.routes = {
        ORIGINAL_PATH: [build_attachment("HEPData-ins123-v1.zip", build_record_zip({}))],
        YAML_PATH: [build_attachment("HEPData-ins123-v1-yaml.tar.gz", converted)],
    }
    pr.download("hepdata:ins123", source=empty_server.url)
    assert pr.read_measurement("hepdata:ins123").values == [7]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (build_html_response(404), "HTTP status 404. Check that hepdata:ins123 exists"),
        (build_html_response(), "an HTML page"),
        (build_redirect("/login/"), "an HTML page"),
        (build_attachment("HEPData-ins123-v1.html", HTML_PAGE), "not an archive of hepdata:ins123"),
        (build_attachment("../HEPData-ins123-v1.zip", b""), "not an archive of hepdata:ins123"),
        (build_attachment("HEPData-ins124-v1.zip", b""), "not an archive of hepdata:ins123"),
        (build_attachment("HEPData-ins123-v1.zip", HTML_PAGE), "damaged"),
        (build_attachment("HEPData-ins123-v1.zip", build_record_response(1).body[:-40]), "damaged"),
    ],
)
def test_invalid_response_installs_nothing(empty_server, tmp_path, response, message):
    empty_server.routes = {
        ORIGINAL_PATH: [response],
        YAML_PATH: [response],
        "/login/": [build_html_response()],
    }
    with pytest.raises(pr.DownloadError, match=message):
        pr.download("hepdata:ins123", source=empty_server.url, out=".")
    assert not any(tmp_path.iterdir())


def test_substituted_version_is_rejected(empty_server):
    empty_server.routes["/record/ins123?version=5&format=original"] = [build_record_response(2)]
    with pytest.raises(pr.DownloadError, match="'HEPData-ins123-v2.zip', not an archive of hepdata:ins123v5"):
        pr.download("hepdata:ins123v5", source=empty_server.url)
