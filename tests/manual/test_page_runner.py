"""The runner of the documentation's examples fails on a wrong or unchecked example."""

from pathlib import Path

import pytest
from page_blocks import parse_blocks
from page_runner import PageRunner

import pdfreweight as pr


@pytest.fixture
def run_page(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_page_text(text):
        runner = PageRunner(Path("page.md"), {}, capsys, monkeypatch)
        for block in parse_blocks(text):
            runner.run_block(block)

    return run_page_text


@pytest.mark.parametrize(
    "text",
    [
        "```python\nx = 2\n```\n\n- a\n  ```python\n  print(x, 3, 4)\n  ```\n  ```text\n  2   ... 4\n  ```",
        "<!-- file: a/b.txt -->\n```text\n1\n```\n```sh\ncd a\ncat \\\n b.txt\n```\nIt prints\n"
        "<!-- output -->\n```text\n1\n```",
        "```console\n$ export A=$(echo 1)\n$ echo $A\n1\n$ pdfreweight run none.yaml\n... error: ...\n```",
        "<!-- excerpt: pyproject.toml -->\n```toml\n[project]\n# ...\n[tool.ruff]\n```",
        "<!-- not run: it fails -->\n```sh\nfalse\n```",
    ],
)
def test_correct_page_passes(run_page, text):
    run_page(text)


@pytest.mark.parametrize(
    ("text", "error_type", "message"),
    [
        ("```\nls\n```", ValueError, "needs a fence with a language"),
        ("Text\n\n    ls\n", ValueError, "line 3: .* needs a fence"),
        ("```yaml\na: 1\n```", ValueError, "neither run nor marked"),
        ("<!-- not run: -->\n```cpp\nint a;\n```", ValueError, "neither run nor marked"),
        ("```python\n1 / 0\n```", ZeroDivisionError, "division"),
        ("```python\nprint(12)\n```\n```text\n1\n```", AssertionError, "expected"),
        ("```sh\nfalse | cat\n```", AssertionError, "false"),
        ("```sh\npdfreweight profile --no-such-flag\n```", AssertionError, "error"),
        ("```console\n$ echo 1\n2\n```", AssertionError, "expected"),
        ("<!-- card -->\n```yaml\nno_such_key: 1\n```", pr.Error, "no_such_key"),
        ("<!-- excerpt: pyproject.toml -->\n```toml\n[no-such-table]\n```", AssertionError, "expected"),
    ],
)
def test_incorrect_page_fails(run_page, text, error_type, message):
    with pytest.raises(error_type, match=message):
        run_page(text)
