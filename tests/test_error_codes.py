"""docs/errors.md lists every error code of the source, and no other."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
# As an argument, a class attribute, a constant or a key; a condition may offer a second code.
ASSIGNED = re.compile(r'(?:\b(?:code|CODE)(?:: str)? ?= ?|"code": )(f?"[a-z_{}]+".*)')
CHOICES = re.compile(r'(?:^f?|\belse )"([a-z_{}]+)"')


def codes_in(source):
    return {code for value in ASSIGNED.findall(source) for code in CHOICES.findall(value)}


def test_the_page_has_exactly_the_codes_of_the_source():
    files = (ROOT / "src").rglob("*.py")
    written = codes_in("\n".join(file.read_text(encoding="utf-8") for file in files))
    raised = {code.format(who=who) for code in written for who in ("agent", "operator")}
    page = (ROOT / "docs" / "errors.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `([a-z_]+)` \|", page, re.MULTILINE)
    assert sorted(listed) == sorted(raised)
