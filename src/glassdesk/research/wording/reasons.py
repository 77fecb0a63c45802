"""Code gives its reasons in English. This rewrites the common ones, sentence by sentence."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_SLOT = re.compile(r"\\\{(\w+)\\\}")
_LONGEST_SENTENCE = 400
_FOR_THE_OPERATOR = re.compile(
    r" ?(?:GLASSDESK_OFFLINE is on, so no vendor was asked|Check the network(?=\. Add files)"
    r"|(?:Add|Import|Set|Files can|A 10-K can) [^.\n]{0,80}`glassdesk data import`[^.\n]{0,30})\."
    r"|(?:已开启 GLASSDESK_OFFLINE|请检查网络。可用|可用 `glassdesk data import`)[^。\n]{0,60}。"
)


def without_advice(text: str) -> str:
    """A report's reader learns what is missing. Only the operator can do something about it."""
    return _FOR_THE_OPERATOR.sub("", text)


def once_each(reasons: Iterable[str]) -> list[str]:
    """The reasons, each without the sentences that an earlier one has said."""
    said: set[str] = set()
    kept = []
    for reason in reasons:
        new = [s for s in dict.fromkeys(_SENTENCE_END.split(reason)) if s not in said]
        said.update(new)
        kept += [" ".join(new)] * bool(new)
    return kept


def in_language(reason: str, lang: str) -> str:
    """A sentence without a translation stays as it is."""
    if lang != "zh":
        return reason
    sentences = map(_translated, _SENTENCE_END.split(reason))
    return "".join(s if s.endswith("。") else f"{s} " for s in sentences).rstrip()


def _translated(sentence: str) -> str:
    patterns, terms = _chinese()
    if len(sentence) <= _LONGEST_SENTENCE:
        for pattern, chinese in patterns:
            if found := pattern.fullmatch(sentence):
                slots = {name: terms.get(text, text) for name, text in found.groupdict().items()}
                return chinese.format(**slots)
    return sentence


@cache
def _chinese() -> tuple[list[tuple[re.Pattern[str], str]], dict[str, str]]:
    path = files("glassdesk.research.wording").joinpath("zh_reasons.toml")
    tables = tomllib.loads(path.read_text("utf-8"))
    patterns = [
        (re.compile(_SLOT.sub(r"(?P<\1>.+?)", re.escape(english))), chinese)
        for english, chinese in tables["sentences"].items()
    ]
    return patterns, tables["terms"]
