"""Company names reduced to what people type: "Apple Inc." and "apple" share one key."""

import re
import unicodedata

LEGAL_FORMS = frozenset(
    "ab ag aktiengesellschaft and asa co companies company corp corporation group holding holdings "
    "inc incorporated limited llc lp ltd nv oyj plc sa se spa the".split()
)
_STATE_MARK = re.compile(r"\s*[/\\]\s*[a-z]{2,3}\s*[/\\]?\s*$")  # the SEC's "/DE/" and "/NEW"
_SPACED_FORM = re.compile(
    r"\s(a[ /]s|s a|n v|l p|p l c|s p a|sab de cv|public (ltd|limited) co\w*)$"
)
_CHINESE_FORM = re.compile(r"(股份)?有限(责任)?公司$")
# What exchanges add to a short name: ex-dividend and risk marks, and the class of share.
_EXCHANGE_MARKS = re.compile(r"^(?:X[DR]|DR|\*?ST)|(?:-[A-Z]{1,3}|[AB])$")


def short_forms(name: str) -> tuple[str, ...]:
    """A Chinese short name as people type it, if that differs: 万科 for "万  科Ａ"."""
    if not re.search("[\u3400-\u9fff]", name):
        return ()
    joined = "".join(unicodedata.normalize("NFKC", name).split())
    forms = dict.fromkeys((joined, _EXCHANGE_MARKS.sub("", joined)))
    return tuple(form for form in forms if form != name and len(form) > 1)


def name_words(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKD", text).casefold().replace("&", " and ")
    if not folded.isascii():
        folded = "".join(char for char in folded if not unicodedata.combining(char))
    return re.findall(r"[^\W_]+", re.sub(r"['’]|\.com\b|(?<=\b\w)\.(?=\w\b)", "", folded))


def name_key(name: str) -> str:
    plain = name.casefold()
    for ending in (_STATE_MARK, _SPACED_FORM, _CHINESE_FORM):
        plain = ending.sub("", plain)
    words = name_words(plain)
    while len(words) > 1 and (words[-1] in LEGAL_FORMS or words[-1] == "com"):
        words.pop()
    return " ".join(words[1:] if len(words) > 1 and words[0] == "the" else words)
