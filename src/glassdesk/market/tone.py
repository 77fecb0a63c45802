"""Scores a headline from -1 to 1 by its words. docs/signals.md states the method."""

import math
import re
from collections.abc import Iterator

from glassdesk.market import lexicon
from glassdesk.market.lexicon import BURDENS, CONCESSIONS, CONTRASTS, LINKS, MOVES, NEGATORS, TONES

NEUTRAL_BAND = 0.15
_REACH = 3  # how far a move looks for a burden, in words
_NEGATED_WORDS = 5
_MARKS = frozenset(",;:|—，；：。")
_KNOWN = {*TONES, *MOVES, *BURDENS, *NEGATORS, *CONCESSIONS, *CONTRASTS, *lexicon.FILLERS}
_CHINESE = sorted((word for word in _KNOWN if not word.isascii()), key=len, reverse=True)
_TOKEN = re.compile("|".join((r"[a-z]+", *_CHINESE, "[\u4e00-\u9fff]", f"[{''.join(_MARKS)}]")))
_UP_OR_DOWN = re.compile(r"\b(up|down)(?= (?:by |nearly |over )?\$?\d)")


def tone(headline: str) -> float:
    text = re.sub("['’]", "", headline.casefold())
    text = _UP_OR_DOWN.sub(lambda found: "rose" if found[1] == "up" else "fell", text)
    total, weight, clause = 0.0, 1.0, []
    for word in (*_words(text), ","):
        if not (word in _MARKS or word in LINKS or word in CONCESSIONS or word in CONTRASTS):
            clause.append(word)
            continue
        total += weight * _clause_points(clause)
        clause = []
        if word in CONTRASTS:
            total, weight = total / 4, 1.0
        elif word not in LINKS:
            weight = 0.25 if word in CONCESSIONS else 1.0
    if "?" in text or "？" in text:
        total /= 2
    return round(math.tanh(total / 3), 2) + 0.0


def _words(text: str) -> Iterator[str]:
    """The longest known phrase wins."""
    tokens, at = _TOKEN.findall(text), 0
    while at < len(tokens):
        size = next((n for n in (3, 2) if "_".join(tokens[at : at + n]) in _KNOWN), 1)
        yield "_".join(tokens[at : at + size])
        at += size


def _clause_points(words: list[str]) -> float:
    points = [TONES.get(word, 0.0) for word in words]
    for at, word in enumerate(words):
        if word not in MOVES:
            continue
        points[at] = MOVES[word]
        near = range(max(at - _REACH + 1, 0), min(at + _REACH + 1, len(words)))
        if burdens := [index for index in near if words[index] in BURDENS]:
            points[at] = -points[at]
            points[burdens[0]] = 0
    for at, word in enumerate(words):
        if word in NEGATORS:
            for index in range(at + 1, min(at + _NEGATED_WORDS + 1, len(words))):
                points[index] *= -0.5
    return sum(points)
