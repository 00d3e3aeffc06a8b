"""Run the code blocks of a page in the current directory."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import yaml

import pdfreweight as pr
from pdfreweight.cli import main

ROOT = Path(__file__).parents[2]
BASE_CARD = {"pdf": "CT14nlo", "datasets": [{"data": "data.csv", "theory": "predictions.csv"}]}
QUOTED_LITERAL_PATTERN = re.compile(r"""'[^']*'|"[^"$`]*\"""")
SHELL_SYNTAX_PATTERN = re.compile(r"[|&;<>$*?`~{(]")
ELISION_LINE_PATTERN = re.compile(r"^\s*(?://|!|#|%) \.\.\.\s*$", re.MULTILINE)


def assert_text_matches(actual, expected):
    """Compare with runs of white space collapsed. `...` in `expected` matches any text."""
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in expected.split("..."))
    assert re.fullmatch(pattern, " ".join(actual.split())), f"expected:\n{expected}\ngot:\n{actual}"


def split_commands(text):
    return [line for line in text.replace("\\\n", " ").splitlines() if line.strip()[:1] not in ("", "#")]


class PageRunner:
    """The state that the blocks of one page share: a Python namespace and the last output."""

    def __init__(self, page_path, names, capsys, monkeypatch):
        self.page_path, self.capsys, self.monkeypatch = page_path, capsys, monkeypatch
        self.namespace = {"pr": pr, "np": np} | names
        self.last_output = ""

    def run_block(self, block):
        self.capsys.readouterr()
        match block.action:
            case "python":
                padding = "\n" * block.line_number  # so that a traceback shows the page's line
                exec(compile(padding + block.text, self.page_path, "exec"), self.namespace)
                self.last_output = self.capsys.readouterr().out
            case "sh":
                self.run_script(block.text)
            case "console":
                self.run_transcript(block.text)
            case "output":
                assert_text_matches(self.last_output, block.text)
            case "card":
                pr.run_analysis(BASE_CARD | yaml.safe_load(block.text))
            case "file":
                path = Path(block.argument)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)  # it may be a symbolic link to reference data
                path.write_text(block.text)
            case "excerpt":
                path = Path(block.argument) if Path(block.argument).exists() else ROOT / block.argument
                assert_text_matches(
                    path.read_text(), f"... {ELISION_LINE_PATTERN.sub('...', block.text)} ..."
                )

    def run_script(self, text):
        self.last_output = ""
        for line in split_commands(text):
            status, stdout, stderr = self.run_command(line)
            assert status == 0, f"{line}\n{stderr}"
            self.last_output += stdout

    def run_transcript(self, text):
        preamble, *entries = re.split(r"^\$ ", text.replace("\\\n", " "), flags=re.MULTILINE)
        assert not preamble, "a console block must start with `$ `"
        for entry in entries:
            line, _, expected_output = entry.partition("\n")
            status, self.last_output, stderr = self.run_command(line)
            assert status == 0 or "error" in expected_output, f"{line}\n{stderr}"
            assert_text_matches(self.last_output + stderr, expected_output)

    def run_command(self, line):
        """Return the exit status, stdout and stderr. A plain `pdfreweight` command runs in this process."""
        needs_shell = SHELL_SYNTAX_PATTERN.search(QUOTED_LITERAL_PATTERN.sub("", line).split(" #")[0])
        match shlex.split(line, comments=True):
            case ["pdfreweight", "download", *_]:
                return self.run_bash(line)  # `mock_downloads` puts a wrapper on PATH that adds the source
            case ["pdfreweight", *arguments] if not needs_shell:
                try:
                    status = main(arguments)
                except SystemExit as exit_request:  # from argparse
                    status = exit_request.code
                return status, *self.capsys.readouterr()
            case ["cd", directory]:
                self.monkeypatch.chdir(directory)
            case ["export", assignment, *_]:
                name = assignment.partition("=")[0]
                self.monkeypatch.setenv(name, self.run_bash(f"{line}\nprintenv {name}")[1].rstrip("\n"))
            case _:
                return self.run_bash(line)
        return 0, "", ""

    def run_bash(self, script):
        command = ["bash", "-e", "-o", "pipefail", "-c", script]
        process = subprocess.run(command, capture_output=True, text=True)
        return process.returncode, process.stdout, process.stderr
