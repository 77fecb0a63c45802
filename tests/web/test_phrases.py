import ast
import json
from collections import defaultdict
from pathlib import Path
from string import Formatter

import pytest

import glassdesk.web

WEB = Path(glassdesk.web.__file__).parent
CHINESE = {
    path.stem: json.loads(path.read_text(encoding="utf-8")) for path in WEB.glob("phrases/*.json")
}


def phrases_in(source):
    """The name of a module's phrase file, and what it passes to `t` and `t.later`."""
    name, found = None, set()
    for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
        called = ast.unparse(call.func)
        if called.endswith("Phrases"):
            name = getattr(call.args[0], "value", "common")
        elif called in ("t", "t.later"):
            first = call.args[0]
            assert not isinstance(first, ast.JoinedStr), f"{ast.unparse(call)} has an f-string"
            choices = [first.body, first.orelse] if isinstance(first, ast.IfExp) else [first]
            found |= {each.value for each in choices if isinstance(each, ast.Constant)}
    return name, found


USED = defaultdict(set)
for module in WEB.rglob("*.py"):
    file_name, phrases = phrases_in(module.read_text(encoding="utf-8"))
    if file_name or phrases:
        USED[file_name] |= phrases


def blanks(phrase):
    return {name for _, name, _, _ in Formatter().parse(phrase) if name}


@pytest.mark.parametrize("name", sorted({*map(str, USED), *CHINESE}))
def test_every_phrase_has_its_chinese_and_none_is_left_over(name):
    own = CHINESE[name]
    assert USED[name] - own.keys() - CHINESE["common"].keys() == set()
    assert own.keys() - USED[name] == set()
    for english, chinese in own.items():
        assert chinese.strip()
        assert blanks(english) == blanks(chinese), english
