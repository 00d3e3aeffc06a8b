"""Parse the code blocks of a Markdown page, with the marks that docs/development.md defines."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

MARK_PATTERN = re.compile(r"<!-- (?:(card|output)|(file|excerpt|not run): (\S.*?)) -->\s*", re.DOTALL)
RUNNABLE_LANGUAGES = ("python", "sh", "console")


@dataclass(frozen=True)
class Block:
    """`action` is the block's mark, or its language if it has none. `argument` follows the mark's colon."""

    line_number: int
    text: str
    action: str
    argument: str | None = None


def parse_blocks(page_text):
    """Return the blocks in order. Raise `ValueError` for one that is neither runnable nor marked."""
    blocks = []
    tokens = MarkdownIt().parse(page_text)
    for previous, token in zip([None, *tokens], tokens, strict=False):
        if token.type not in ("fence", "code_block"):
            continue
        line_number, language = token.map[0] + 1, token.info.strip()
        if not language:
            raise ValueError(f"line {line_number}: a code block needs a fence with a language")
        previous_type = previous and previous.type
        if previous_type == "html_block" and (mark := MARK_PATTERN.fullmatch(previous.content.lstrip())):
            blocks.append(Block(line_number, token.content, mark[1] or mark[2], mark[3]))
        elif language in RUNNABLE_LANGUAGES:
            blocks.append(Block(line_number, token.content, language))
        elif language == "text" and previous_type == "fence" and blocks[-1].action in ("python", "sh"):
            blocks.append(Block(line_number, token.content, "output"))
        else:
            raise ValueError(f"line {line_number}: the {language} block is neither run nor marked")
    return blocks
