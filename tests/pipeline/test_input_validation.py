"""Input errors that would give a plausible result or overwrite an input, and similar valid inputs."""

import shutil

import numpy as np
import pytest

import pdfreweight as pr
import toys
from command_inputs import DATA, DATA_FLAGS, PRIOR_FLAGS, SET_FLAGS, read_w
from conftest import require_pineappl


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (f"{DATA_FLAGS} --data copy.csv --theory theory.csv {PRIOR_FLAGS}", "3 of their points in common"),
        (f"{DATA_FLAGS} --cut x<=2 {DATA_FLAGS} --cut x>=2 {PRIOR_FLAGS}", "1 of their points in common"),
        (f"--data data.csv ./data.csv --theory theory.csv theory.csv {PRIOR_FLAGS}", "given twice"),
        (f"{DATA_FLAGS} --data other.csv --theory theory.csv {PRIOR_FLAGS}", "'sys1' would be one nuisance"),
        (f"{DATA_FLAGS} {SET_FLAGS} --baseline uncertainty", "no known baseline"),
        (f"{DATA_FLAGS} {PRIOR_FLAGS} --beyond-last-x zero", "is no grid"),
        (f"{DATA_FLAGS} {PRIOR_FLAGS} --theory-scale 0", "positive and finite"),
        (f"{DATA_FLAGS} {PRIOR_FLAGS} --covariance unit.txt --correlation unit.txt", "none to act on"),
        (f"{DATA_FLAGS} theory.csv --observable g1/g1 {PRIOR_FLAGS}", "does not use the file g2"),
        (f"{DATA_FLAGS} three.csv --observable g1/g2 {PRIOR_FLAGS}", "[5, 3] members"),
    ],
)
def test_inconsistent_inputs_are_rejected(run_line, inputs, message):
    assert message in run_line(f"profile {inputs} --out out", status=2)


def test_disjoint_cuts_of_one_table_share_systematics(run_line):
    run_line(f"profile {DATA_FLAGS} {PRIOR_FLAGS} --out whole")
    run_line(f"profile {DATA_FLAGS} --cut x<2 {DATA_FLAGS} --cut x>=2 {PRIOR_FLAGS} --out parts")
    assert read_w("parts") == pytest.approx(read_w("whole"))


def test_distinct_datasets_may_have_one_identical_point(run_line, tmp_path):
    (tmp_path / "other.csv").write_text(DATA.replace("20", "22").replace("33", "31").replace("sys", "b_"))
    assert "6 points" in run_line(
        f"profile {DATA_FLAGS} --data other.csv --theory theory.csv {PRIOR_FLAGS} --out out"
    )


def test_data_already_in_set_is_rejected(run_line, tmp_path):
    run_line(f"profile {DATA_FLAGS} {SET_FLAGS} --approx linear --out a --name A")
    run_line("convert symmetric --pdf a/A --out b --name B")
    assert "already added to A" in run_line(f"profile {DATA_FLAGS} --pdf a/A --out c", status=2)
    assert "already added to B" in run_line(f"reweight {DATA_FLAGS} --pdf b/B --out c", status=2)
    assert "for the members of A" in run_line(f"profile {DATA_FLAGS} --pdf a/A --remove --out c", status=2)

    old = pr.read_dataset("data.csv", "theory.csv")
    np.save("new.npy", pr.profile(pr.Prior(2, 4), old, "linear").apply(old.predictions))
    run_line("profile --data data.csv --theory new.npy --pdf a/A --remove --out c --name C")
    run_line(f"profile {DATA_FLAGS} --pdf c/C --approx linear --out d")
    assert "chi2" in run_line("profile --data other.csv --theory new.npy --pdf a/A --out e")


def test_unweighting_does_not_overwrite_input_result(run_line):
    run_line("convert replicas --pdf Toy --replicas 4 --out mc --name MC")
    run_line(f"reweight {DATA_FLAGS} --error-type replicas --out weights")
    line = "convert unweighted --pdf mc/MC --result weights --out weights --force --overwrite"
    assert "is an input" in run_line(line, status=2)


def test_beams_must_include_fitted_set(run_line, cases, real_sets):
    require_pineappl()
    case = cases / "atlas-w-7tev-2011-pineappl_CT14nlo"
    shutil.copy(case / "original" / "ATLAS_WP_7TEV.pineappl.lz4", "wp.lz4")
    line = "profile --data pseudodata --relative-error 0.1 --theory wp.lz4 --beams CT14nlo CT14nlo"
    line += f" {SET_FLAGS}"
    assert "does not depend on Toy" in run_line(f"{line} --out out", status=2)


def test_own_sources_option_separates_systematics(run_line):
    run_line(
        f"profile {DATA_FLAGS} --data other.csv --theory theory.csv --own-sources {PRIOR_FLAGS} --out out"
    )
    assert {"sys1", "other: sys1"} <= {*pr.load("out").nuisances.names}


def test_chi2_weights_reject_delta_chi2(run_line):
    line = f"reweight {DATA_FLAGS} --error-type replicas --weights chi2 --delta-chi2 10 --out out"
    assert "--delta-chi2 has no meaning" in run_line(line, status=2)


def test_run_does_not_overwrite_other_set(run_line, tmp_path):
    run_line(f"profile {DATA_FLAGS} {SET_FLAGS} --out out")
    before = toys.read_directory_contents(tmp_path)
    other = "--other-theory theory.csv --other-set out/Toy_profiled --other-role fixed"
    assert "is an input" in run_line(
        f"profile {DATA_FLAGS} {other} {SET_FLAGS} --out out --overwrite", status=2
    )
    assert toys.read_directory_contents(tmp_path) == before


def test_report_does_not_overwrite_input(run_line, tmp_path):
    (tmp_path / "out/tables").mkdir(parents=True)
    data = (tmp_path / "data.csv").rename(tmp_path / "out/tables/points.csv")
    before = data.read_text()
    line = f"profile --data {data} --theory theory.csv {PRIOR_FLAGS} --out out"
    line += " --report --study tension --overwrite"
    assert "is an input" in run_line(line, status=2)
    run_line(line.replace("--report", ""))
    assert "is an input" in run_line("report out --overwrite", status=2)
    assert data.read_text() == before
