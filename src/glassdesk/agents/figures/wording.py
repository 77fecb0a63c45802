"""The direction (`down 5%`) and the hedge (`over $400B`) that words give a number."""

import re

from glassdesk.agents.figures.context import Mention

ABOUT, OVER, UNDER = "about", "over", "under"

_DOWN = (
    r"\b(?:down|fell|fall(?:s|en|ing)?|drop(?:s|ped)?|declin(?:e[sd]?|ing)|decrease[sd]?|los[te]s?"
    r"|losing|loss|shed|slid|slipped|shr[aiu]nk|contract(?:ed|ion)|negative|minus|plunged?|sank"
    r"|tumbled?|slumped|deficit|outflow|pullback|lower(?= by))\b"
    r"|(?<!涨)跌幅?|下降|下滑|降幅|减少|亏损|萎缩|收缩|回落|回调|负增长|流出|下挫"
)
_UP = (
    r"\b(?:up|rose|ris(?:e[sn]?|ing)|gain(?:s|ed)?|grew|grow(?:s|n|ing)?|increase[sd]?|climbed"
    r"|jump(?:s|ed)?|surged?|rall(?:y|ied)|advanced|positive|higher(?= by))\b"
    r"|涨幅?|上升|增长|增加|提升"
)
_FILLER = (
    r"(?:[ ~:(了约近达为]|超过?|\b(?:by|of|an?|about|around|roughly|nearly|almost|some|over)\b)*+"
)
_DIRECTION_BEFORE = re.compile(rf"(?=\b[a-z]|[^ -~])(?:({_DOWN})|{_UP}){_FILLER}\Z")
_DIRECTION_AFTER = re.compile(
    rf" *的?(?:(?:[a-z-]+ )?(?=decline|drop|loss|fall|gain))?(?:({_DOWN}|below|under|lower|off)"
    rf"|{_UP}|above|higher)"
)
_ANY_DOWN = re.compile(rf"{_DOWN}|below|under|lower|lag|trail(?:s|ed)|低于|下方")

_HEDGE_WORDS = {
    ABOUT: " about, around, roughly, approximately, approx., some, near, close to,~,≈,约,约为",
    OVER: " over, above, more than, exceeds, exceeding, north of, at least,>,超,超过,逾,高于",
    UNDER: " nearly, almost, under, below, less than,<,近,不到,不足,低于",
}
_HEDGES = {word: hedge for hedge, words in _HEDGE_WORDS.items() for word in words.split(",")}
_HEDGE_ENDINGS = tuple(_HEDGES)


def direction(mention: Mention) -> int:
    """1 or -1 if a sign or the word before says so, else 0. `fell to 4%` has none."""
    if mention.number.sign:
        return mention.number.sign
    match = _DIRECTION_BEFORE.search(mention.before, max(0, len(mention.before) - 32))
    return 0 if not match else -1 if match[1] else 1


def direction_after(mention: Mention) -> int:
    match = _DIRECTION_AFTER.match(mention.after)
    return 0 if not match else -1 if match[1] else 1


def may_be_negative(mention: Mention) -> bool:
    bracketed = mention.in_table and mention.before.endswith("(")  # as accountants write it
    return bracketed or bool(_ANY_DOWN.search(mention.before))


def hedge(mention: Mention) -> str | None:
    before = f" {mention.before.rstrip()}"
    if mention.after.startswith(("+", "以上")):
        return OVER
    if mention.after.startswith("左右"):
        return ABOUT
    if not before.endswith(_HEDGE_ENDINGS):
        return None
    return next(hedge for word, hedge in _HEDGES.items() if before.endswith(word))
