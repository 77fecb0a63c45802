"""Small changes to an input: to its bytes, its words or its JSON, and one piece repeated."""

import json
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

_WORDS = [
    *"0 -0 -1 00 1e308 -1e308 1e-320 1e999 nan inf NaN Infinity 9007199254740993 0x1f 1_0".split(),
    *"0001-01-01 9999-12-31 1800-01-01 1899-12-31 2200-12-31 2024-02-30 99991231 24:00".split(),
    *"0001-01-01T00:00:00+23:59 9999-12-31T23:59:59-23:59 2025-03-09T02:30:00 +99:99".split(),
    *"null true [] {} ² ① ٣ １２ ½ İ ı ſ K ß ﷺ 万 年 😀 \\ud800 \\u0000 &#0; %s {0} ../".split(),
    *"\"'`\\/,;:=.-+%$^#*_|<>()[]{}“”， \t\r\n\x00\x0c\x1b\x85\u2028\u202e\u0301\ufeff\ue000",
    *("", "9" * 19, "9" * 400, "9" * 5000, "a" * 300, "[" * 2000),
]
_VALUES = [None, True, 0, -1, 0.5, 10**19, 10**400, 1e308, float("nan"), "\ud800", "a\x00b"]
_VALUES += [[], {}, [[]], [None], [{}], {"": None}, json.loads("[" * 400 + "]" * 400)]
_ENCODINGS = ("utf-16", "utf-16-be", "utf-32", "utf-8-sig", "gb18030", "cp1252")
_TOKEN = re.compile(rb"\d{4}-\d\d-\d\d|[\w.\x80-\xff]+|.", re.DOTALL)
_RARELY = 0.01  # for large inputs, which would otherwise take all the time


def mutated(random: Random, parents: Sequence[bytes], largest: int) -> bytes:
    weights = [1 if len(each) <= max(len(parents[0]), 1000) else _RARELY for each in parents]
    data, other = random.choices(parents, weights, k=2)
    for _ in range(random.choice((1, 1, 1, 2, 2, 4))):
        change = random.choices((_in_json, _word, _spliced, _byte, _recoded), (8, 6, 3, 2, 0.3))[0]
        data = change(random, data, other)
    if random.random() < _RARELY:
        start, end = _stretch(random, data, random.choice((1, 1, 2, 4, 20)))
        copies = (largest - len(data)) // max(end - start, 1)
        data = data[:start] + data[start:end] * copies + data[start:]
    return data[:largest]


def _stretch(random: Random, data: bytes, tokens: int) -> tuple[int, int]:
    edges = [0, *(token.end() for token in _TOKEN.finditer(data, 0, 20_000))]
    first = random.randrange(len(edges))
    return edges[first], edges[min(first + tokens, len(edges) - 1)]


def _word(random: Random, data: bytes, _: bytes) -> bytes:
    start, end = _stretch(random, data, random.choice((0, 1, 1)))
    return data[:start] + random.choice(_WORDS).encode() + data[end:]


def _spliced(random: Random, data: bytes, other: bytes) -> bytes:
    start, end = _stretch(random, data, random.choice((0, 1, 5, 50)))
    piece = other[slice(*_stretch(random, other, random.choice((0, 1, 5, 50))))]
    return data[:start] + piece + data[end:]


def _byte(random: Random, data: bytes, _: bytes) -> bytes:
    at = random.randrange(len(data) + 1)
    return data[:at] + random.randbytes(1) + data[at + 1 :]


def _recoded(random: Random, data: bytes, _: bytes) -> bytes:
    return data.decode(errors="replace").encode(random.choice(_ENCODINGS), "replace")


def _in_json(random: Random, data: bytes, other: bytes) -> bytes:
    try:
        document = json.loads(data)
        places = list(_places(document))
        holder, key = random.choice(places)
        donor, donated = random.choice(places)
        copy = json.loads(json.dumps(donor[donated]))
        value = random.choice((random.choice(_VALUES), random.choice(_WORDS), copy))
        if (how := random.random()) < 0.15:
            del holder[key]
        elif how < 0.25 and isinstance(holder, dict):
            holder[random.choice((*_WORDS, str(donated)))] = value
        else:
            holder[key] = value
        return json.dumps(document).encode()
    except (ValueError, IndexError, RecursionError):
        return _word(random, data, other)


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
