"""The reference page, the help and the spelling of options, which all derive from the declarations."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pdfreweight as pr
from conftest import ROOT
from pdfreweight.cli.flags import spell_options
from pdfreweight.cli.reference import format_reference

PACKAGE = Path(pr.__file__).parent


def test_reference_page_is_current():
    expected = format_reference()
    assert (ROOT / "docs/options.md").read_text() == expected, "run python -m pdfreweight.cli.reference"


@pytest.mark.parametrize(
    "words",
    ["", "profile", "reweight", "run", "report", "predict", "info", "convert hessian", "epump", "xfitter"],
)
def test_help_does_not_import_numpy(words):
    command = [sys.executable, "-X", "importtime", "-m", "pdfreweight", *words.split(), "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert process.stdout.startswith("usage: pdfreweight")
    assert "argparse" in process.stderr
    assert "numpy" not in process.stderr


def test_each_front_end_spells_options():
    text = "give `delta_chi2`, `weight`, `project=True`, `approx=linear` or `overwrite=True`, not `profile`"
    assert pr.InputError(text).options[:2] == ["delta_chi2", "weight"]
    assert spell_options(text) == (
        "give --delta-chi2, --data-weight, --project-covariance, --approx linear or --overwrite, "
        "not `profile`"
    )
    assert spell_options(text, as_card_keys=True) == (
        "give `delta_chi2`, `weight`, `project: true`, `approx: linear` or --overwrite, not `profile`"
    )


@pytest.mark.parametrize("name", ["epump", "xfitter"])
def test_flag_of_another_command_is_marked(name, command, monkeypatch, tmp_path):
    def raise_error(*arguments, **options):
        raise pr.InputError("give `weight`, or `overwrite=True`")

    monkeypatch.setattr(f"pdfreweight.pipeline.{name}.translation.translate_{name}_input", raise_error)
    message = command(name, "input", "--out", tmp_path / "out", status=2)
    assert message.endswith("--data-weight (in 'pdfreweight profile', not in this command), or --overwrite\n")


def test_only_cli_knows_flags_and_argparse():
    sources = [file for file in PACKAGE.rglob("*.py") if file.relative_to(PACKAGE).parts[0] != "cli"]
    assert len(sources) > 100
    for file in sources:
        text = file.read_text()
        assert "argparse" not in text, file
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                assert not re.search(r"(?<![\w-])--[a-z]{2}", node.value), f"{file}:{node.lineno}"
