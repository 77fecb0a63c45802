"""What a message asks for: the skill, the company and the options."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from glassdesk.api.a2a.errors import CONTENT_TYPE_NOT_SUPPORTED, RpcError
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.text import printable
from glassdesk.research.request import MAX_QUERY_LENGTH

Skill = Literal["research", "analyze"]
RESEARCH: Skill = "research"
ANALYZE: Skill = "analyze"
MAX_ID_LENGTH = 200
_QUERY_KEYS = ("query", "ticker", "symbol", "company")
_OPTION_KEYS = ("skill", "skillId", "as_of", "lang", "horizon", "fast")
_ASKS_FOR_THE_DESK = re.compile(
    r"\s*(please |请)?(analy[sz]e\b|分析|(run )?(the |a )?full (desk|analysis)\b)", re.IGNORECASE
)
Short = Annotated[str, Field(min_length=1, max_length=60)]


class Ask(BaseModel):
    """No option names a model, a file or an order: those are the operator's to choose."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    query: Annotated[str, Field(min_length=1, max_length=MAX_QUERY_LENGTH)]
    skill: Annotated[Skill, Field(validation_alias=AliasChoices("skill", "skillId"))] = RESEARCH
    as_of: Short | None = None
    lang: Short | None = None
    horizon: Short | None = None
    fast: bool = False


def read_ask(
    parts: Sequence[Mapping[str, Any]], *metadata: object, skill_from_text: bool = True
) -> Ask:
    """Metadata may hold anything else beside the options. A data part may not."""
    given: dict[str, Any] = {}
    for each in metadata:
        if isinstance(each, Mapping):
            given |= {name: each[name] for name in _OPTION_KEYS if name in each}
    texts = []
    for part in parts:
        if isinstance(part.get("text"), str):
            texts.append(part["text"])
        elif isinstance(data := part.get("data"), dict):
            texts += [_named(data[name], name) for name in _QUERY_KEYS if name in data]
            given |= {name: value for name, value in data.items() if name not in _QUERY_KEYS}
        elif part.keys() & {"data", "file", "raw", "url"}:
            raise RpcError(CONTENT_TYPE_NOT_SUPPORTED, "Send text or a JSON object, and no file.")
    query = printable(" ".join(texts)).strip()
    if not query:
        raise InvalidRequest('Name a company in a text part, as in "Research Tesla".')
    if skill_from_text and _ASKS_FOR_THE_DESK.match(query) and "skillId" not in given:
        given.setdefault("skill", ANALYZE)
    try:
        return Ask.model_validate(given | {"query": query})
    except ValidationError as error:
        problem = error.errors()[0]
        name = printable(str(problem["loc"][0]))[:40]
        raise InvalidRequest(
            f"{name}: {problem['msg']}. A message takes {', '.join(Ask.model_fields)}.",
            {"field": name},
        ) from None


def checked_id(name: str, value: str) -> str:
    if len(value) > MAX_ID_LENGTH or not value.isprintable():
        raise InvalidRequest(f"{name} takes up to {MAX_ID_LENGTH} printable characters.")
    return value


def _named(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise InvalidRequest(f"{name} must be text, such as AAPL.", {"field": name})
    return value
