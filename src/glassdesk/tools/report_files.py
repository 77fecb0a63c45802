"""What a model writes for `save_report`, made safe: the file's name and its Markdown."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from glassdesk.core.markup import inert
from glassdesk.core.text import one_line, printable

_IMAGE = re.compile(r"!\[([^\[\]\n]{0,300})\]\(\s?<?([^()<>\n]{1,1000})>?\)")
_CHART_NAME = re.compile(r"[\w-]{1,120}\.png", re.ASCII)
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # devices on Windows
_LONGEST_STEM = 60  # at four bytes each, still a legal name everywhere


def file_stem(wanted: str) -> str:
    """Letters, digits, hyphens and underscores only. Empty if `wanted` has none."""
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", wanted))
    stem = "-".join(words)[:_LONGEST_STEM].strip("-")
    return f"{stem}-report" if _RESERVED.fullmatch(stem) else stem


def last_part(path: str) -> str:
    return re.split(r"[/\\]", path.strip())[-1]


def report_body(
    content: str, attached: Sequence[str], charts: Path
) -> tuple[str, list[str], list[str]]:
    """The text, the charts that it embeds, and the images that were left out."""
    embedded: list[str] = []
    refused: list[str] = []

    def image(caption: str, target: str) -> str:
        name = last_part(target.partition(' "')[0])
        path = charts / name
        if not _CHART_NAME.fullmatch(name) or path.is_symlink() or not path.is_file():
            refused.append(one_line(target, 100))
            return ""
        embedded.append(name)
        caption = re.sub(r"[^\w ,.%-]", "", caption)
        return f"![{caption or 'Chart'}](../charts/{name})"

    # Text on both sides of a dropped image is joined first, so that the join is checked too.
    pieces, done, plain, content = [], 0, "", printable(content)
    for match in _IMAGE.finditer(content):
        plain, done = plain + content[done : match.start()], match.end()
        if kept := image(match[1], match[2]):
            pieces += [inert(plain).replace("<", "&lt;"), kept]
            plain = ""
    pieces.append(inert(plain + content[done:]))
    body = "".join(pieces).strip()
    for target in attached:
        if last_part(target) not in embedded and (kept := image("", target)):
            body += f"\n\n{kept}"
    return body, list(dict.fromkeys(embedded)), refused
