"""Reads the manual as Markdown: its commands, code, links and headings."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
READMES = ("README.md", "README.zh-CN.md")
TOPICS = tuple(sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md")))
PAGES = (*READMES, "CHANGELOG.md", *TOPICS)
_SETTING = r"[A-Z][A-Z0-9_]*=\S*"
_COMMAND = re.compile(rf"(?:{_SETTING} +)*glassdesk(?: |$)")


@dataclass(frozen=True)
class Command:
    line: str
    settings: dict
    arguments: list

    def __str__(self):
        return " ".join(self.arguments)


def command_in(line, exported=None):
    """The call of glassdesk that this shell line makes, or None."""
    if not _COMMAND.match(line):
        return None
    words = shlex.split(line, comments=True)
    program = words.index("glassdesk")
    settings = dict(word.split("=", 1) for word in words[:program])
    return Command(line, (exported or {}) | settings, words[program + 1 :])


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def code_blocks(page, *languages):
    blocks = (token for token in _tokens(page) if token.type in ("fence", "code_block"))
    return [block.content for block in blocks if not languages or block.info in languages]


def code_lines(page):
    text = "".join(code_blocks(page)).replace("\\\n", "")
    return [line.strip() for line in text.splitlines()]


def commands(page):
    """Those in code blocks, in order, each with the settings that the page has exported."""
    found, exported = [], {}
    for line in code_lines(page):
        if line.startswith("export "):
            exported |= dict(word.split("=", 1) for word in shlex.split(line, comments=True)[1:])
        elif command := command_in(line, exported):
            found.append(command)
    return found


def mentions(page):
    """Commands in running text."""
    spans = (child.content for child in _inline(page) if child.type == "code_inline")
    return list(filter(None, map(command_in, spans)))


def links(page):
    found = []
    for child in _inline(page):
        found += [child.attrs[name] for name in ("href", "src") if name in child.attrs]
    for token in (*_tokens(page), *_inline(page)):
        if token.type.startswith("html"):
            found += re.findall(r'(?:href|src)="([^"]+)"', token.content)
    return found


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens, found = _tokens(page), set()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            text = "".join(child.content for child in tokens[index + 1].children)
            anchor = plain = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            repeats = 0
            while anchor in found:
                repeats += 1
                anchor = f"{plain}-{repeats}"
            found.add(anchor)
    return found
