"""Numbers in words, read only where a unit shows that they are figures: `forty percent`."""

import re
from collections.abc import Iterator

_SMALL = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ENGLISH = dict(zip(_SMALL + _TENS, [*range(1, 20), *range(20, 100, 10)], strict=True))
_CHINESE = {char: value for value, char in enumerate("零一二三四五六七八九")} | {"两": 2}
_PLACES = {"十": 10, "百": 100, "千": 1000}

_UNIT = re.compile(r" (?<![0-9] )(?:per ?cent|[mb]illion|trillion)")
_WORDS = re.compile(rf"\b(?:(?:{'|'.join(_ENGLISH)}|hundred)[ -]?){{1,4}}\Z", re.I | re.A)
_DIGIT = "[零一二两三四五六七八九]"
_CHARS = re.compile(
    rf"[一二两三四五六七八九十][零一二两三四五六七八九十百千]{{0,8}}+(?:点{_DIGIT}{{1,4}}+)?"
)
_CHINESE_UNIT = re.compile("万?亿|万[美港]?元|个百分点|个基点")


def spelled_numbers(text: str) -> Iterator[tuple[int, int, str]]:
    """Start, end and digits of each."""
    for unit in _UNIT.finditer(text):
        if words := _WORDS.search(text, max(0, unit.start() - 40), unit.start()):
            yield words.start(), words.end(), _english(words[0])
    if text.isascii():
        return
    for chars in _CHARS.finditer(text):
        start, end = chars.span()
        if text[start - 1 : start] in ("数", "几", "上"):  # 数十亿 names no figure
            continue
        if text.endswith("百分之", 0, start) or _CHINESE_UNIT.match(text, end):
            yield start, end, _chinese(chars[0])


def _english(words: str) -> str:
    total = 0
    for word in re.split("[ -]", words.lower()):
        total = (total or 1) * 100 if word == "hundred" else total + _ENGLISH.get(word, 0)
    return str(total)


def _chinese(chars: str) -> str:
    whole, _, decimals = chars.partition("点")
    total = digit = 0
    for char in whole:
        if char in _PLACES:
            total, digit = total + (digit or 1) * _PLACES[char], 0
        else:
            digit = _CHINESE[char]
    return f"{total + digit}.{''.join(str(_CHINESE[char]) for char in decimals)}".rstrip(".")
