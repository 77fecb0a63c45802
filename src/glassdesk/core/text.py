"""Text from outside: decoding it, and keeping it from acting as anything but text."""

import codecs
import re
from contextlib import suppress

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!Inc)(?<!Corp)[.!?][”\"]?(?= [A-Z“\"])")
_CHINESE_WORD = re.compile("[\u4e00-\u9fff]{2}")


def decode_text(raw: bytes) -> str:
    """Reads what editors and spreadsheets save: UTF-8, UTF-16, GBK or Windows-1252."""
    return raw.decode(encoding_of(raw), "replace")


def encoding_of(raw: bytes) -> str:
    for bom, encoding in _BOMS:
        if raw.startswith(bom):
            return encoding
    head = raw[:200]
    if head.count(0) > len(head) // 4:  # UTF-16 without a mark
        return "utf-16-be" if head[::2].count(0) > head[1::2].count(0) else "utf-16-le"
    with suppress(UnicodeDecodeError):
        raw.decode("utf-8")
        return "utf-8"
    with suppress(UnicodeDecodeError):
        # A lone accented letter can pass for one character.
        if _CHINESE_WORD.search(raw.decode("gb18030")):
            return "gb18030"
    return "cp1252"


def printable(text: str) -> str:
    """Without the control characters that could drive a terminal or reorder a line."""
    return _CONTROLS.sub("", text)


def one_line(text: str, limit: int = 500) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the rest as it is."""
    return text[:1].upper() + text[1:]


def first_sentences(text: str, limit: int) -> str:
    """As many whole sentences as fit."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text[: limit + 2])]
    return one_line(text[: ends[-1]] if ends and len(text) > limit else text, limit)
