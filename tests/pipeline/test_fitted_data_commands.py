"""The catalogue of fitted data in `pdfreweight info` and `pdfreweight xfitter`."""

import json
import re
import shutil

import toys


def test_info_lists_data_of_the_fit(tmp_path, command):
    description = json.loads(command("info", toys.write_set(tmp_path / "CT18ANNLO"), "--json"))
    assert description["fit"].startswith("CT18A,")
    assert "ATLAS W and central Z at 7 TeV, 2011 data (arXiv:1612.03016)" in description["fit_contains"]
    assert re.search("fit +not catalogued", command("info", toys.write_set(tmp_path / "Toy")))


def test_steering_file_with_fitted_data_needs_override(shared, real_sets, tmp_path, monkeypatch, command):
    source = shared / "peers/xfitter_hera_ccep"
    monkeypatch.chdir(tmp_path)
    shutil.copy(source / "ct18_linear/theo_01.dat", tmp_path)
    steering = (source / "ct18_linear/steering.txt").read_text()
    (tmp_path / "steering.txt").write_text(re.sub(r"datafiles/\S*/", "", steering))
    data_file = "HERA1+2_CCep-thexp.dat"
    (tmp_path / data_file).write_text("! arXiv:1506.06042\n" + (source / data_file).read_text())
    arguments = "xfitter", "steering.txt", "--pdf", "CT18NNLO", "--delta-chi2", 100, "--theory", "theo_01.dat"
    arguments += "--out", "out"
    assert re.search(r"HERA I\+II.*--allow-fitted", command(*arguments, status=2))
    assert "count twice" in " ".join(command(*arguments, "--allow-fitted").split())
