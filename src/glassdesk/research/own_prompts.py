"""A folder of the user's own briefs, each of which stands in for the built-in one of its name."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path

from glassdesk.core.errors import SettingsError
from glassdesk.core.text import decode_text, one_line, printable
from glassdesk.research import roster
from glassdesk.research.request import OwnPrompt

NAMES = (*roster.ROLE_NAMES, roster.HOUSE_RULES)
MAX_PROMPT_BYTES = 100_000
MAX_HEADER_CHARACTERS = 4_000  # tomllib takes quadratic time and memory over a dotted key
_HEADER = re.compile(r"\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_NOT_FOR_ROLES = ("trading", "research", "reports")


def read_own_prompts(folder: Path) -> dict[str, OwnPrompt]:
    """A file that cannot be used is refused, so that no run passes for one with your prompt."""
    prompts: dict[str, OwnPrompt] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        name = path.name.lower().removesuffix(".txt")  # which Notepad adds
        if name.startswith(".") or name == "readme.md" or not name.endswith(".md"):
            continue
        name = name.removesuffix(".md").replace("-", "_").replace(" ", "_")
        try:
            if name in prompts:
                raise ValueError(f"another file there is also for {name}. Keep one")
            prompts[name] = _parsed(_known(name), _text_of(path))
        except (OSError, ValueError, RecursionError) as error:
            reason = one_line(str(getattr(error, "strerror", None) or error), 400)
            raise SettingsError(
                f"Cannot use the prompt {path}: {reason}.", {"file": path}
            ) from None
    return prompts


def _known(name: str) -> str:
    if name not in NAMES:
        close = [each for each in NAMES if name in each] or get_close_matches(name, NAMES)
        hint = f"Rename it to {close[0]}.md, or see" if close else "See"
        raise ValueError(f"there is no such role. {hint} `glassdesk roles list`")
    return name


def _text_of(path: Path) -> str:
    with path.open("rb") as file:
        raw = file.read(MAX_PROMPT_BYTES + 1)
    if len(raw) > MAX_PROMPT_BYTES:
        raise ValueError(f"it is over {MAX_PROMPT_BYTES:,} bytes. Shorten it")
    return printable(re.sub(r"\r\n?", "\n", decode_text(raw))).strip()


def _parsed(name: str, text: str) -> OwnPrompt:
    header: dict[str, object] = {}
    if text.startswith("+++"):
        if not (parts := _HEADER.fullmatch(text)):
            raise ValueError("its header has no end. Close it with a line of +++")
        if len(parts[1]) > MAX_HEADER_CHARACTERS:
            raise ValueError(f"its header is over {MAX_HEADER_CHARACTERS:,} characters. Shorten it")
        header, text = tomllib.loads(parts[1]), parts[2].strip()
    if not text:
        raise ValueError("it has no brief. Write one, or delete the file")
    if stray := header.keys() - {"evidence", "tool_groups"}:
        raise ValueError(f"{min(stray)} cannot be changed. A header takes evidence and tool_groups")
    if header and name == roster.HOUSE_RULES:
        raise ValueError("the house rules take no header. Remove it")
    if header.get("evidence") and name not in roster.ANALYSTS:
        raise ValueError("only analysts are given evidence. This role reads their reports")
    return OwnPrompt(
        brief=text,
        evidence=_words(header, "evidence", _baskets()),
        tool_groups=_words(header, "tool_groups", _tool_groups()),
    )


def _words(header: dict[str, object], key: str, known: list[str]) -> list[str] | None:
    if (given := header.get(key)) is None:
        return None
    if not isinstance(given, list) or any(str(w).partition(".")[0] not in known for w in given):
        raise ValueError(f"{key} must be a list of some of {', '.join(known)}")
    return [str(word) for word in given]


def _baskets() -> list[str]:
    from glassdesk.market.baskets.collect import BASKETS

    return ["identity", *BASKETS, "swot"]


def _tool_groups() -> list[str]:
    from glassdesk.tools.catalogue import GROUPS

    return [group for group in GROUPS if group not in _NOT_FOR_ROLES]


def starting_text(name: str) -> str:
    """The built-in prompt, as a file to edit."""
    if name == roster.HOUSE_RULES:
        return f"{roster.house_rules()}\n"
    role = roster.role(name)
    lists = {"evidence": role.evidence} if name in roster.ANALYSTS else {}
    lines = [
        f"{key} = {words}" for key, words in (lists | {"tool_groups": role.tool_groups}).items()
    ]
    return "\n".join(["+++", *lines, "+++", role.brief, ""])
