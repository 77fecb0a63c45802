"""Builds a role's prompt. What roles share comes first, byte for byte, and the brief last."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby

from glassdesk.agents.quoting import quoted, without_tags
from glassdesk.agents.turns import Section
from glassdesk.core.evidence import Evidence
from glassdesk.core.formatting import format_value
from glassdesk.research import roster
from glassdesk.research.floor import Floor, Statement
from glassdesk.research.options import LANGUAGES
from glassdesk.research.request import Seat
from glassdesk.research.roster import role
from glassdesk.research.wording.reasons import without_advice

_TAGS = {"report": "report", "speech": "speech"}


def brief(seat: Seat, floor: Floor) -> list[Section]:
    material = _for_analyst if seat.role in roster.ANALYSTS else _for_debater
    return [Section(_assignment(floor)), *material(seat, floor), Section(_instruction(seat, floor))]


def _assignment(floor: Floor) -> str:
    request, instrument = floor.request, floor.dossier.instrument
    lines = [
        "# Assignment",
        f"Company: {without_tags(instrument.label)}",
        f"Now: {floor.dossier.as_of:%A %Y-%m-%d %H:%M}, at the exchange",
        f"Horizon: {request.horizon} ({request.horizon_days} days)",
        f"Language: write in {LANGUAGES[request.lang]}",
    ]
    if instrument.fictional:
        lines.append("This company and its market are fictional, made for a demonstration.")
    return "\n".join([*lines, quoted("question", request.query)])


def _for_analyst(seat: Seat, floor: Floor) -> Iterator[Section]:
    if seat.role != roster.OVERVIEW:
        details = floor.dossier.select(["identity", "profile.sector", "profile.industry"])
        known = [item for item in details if item.value is not None]
        yield Section(f"# Company details\n{_evidence(known, floor, detailed=False)}")
        overview = floor.latest(roster.OVERVIEW)
        if overview and overview.said.status == "done":
            yield Section(_statement(overview), shrinkable=True)
    own = floor.dossier.select(floor.request.role(seat.role).evidence)
    yield Section(f"# Your evidence\n{_evidence(own, floor, detailed=True)}", shrinkable=True)


def _for_debater(seat: Seat, floor: Floor) -> Iterator[Section]:
    # An analyst who is switched off takes its evidence with it; the price is everyone's.
    heard = [s.seat.role for s in floor.statements if s.seat.role in roster.ANALYSTS]
    given = (name for analyst in heard for name in floor.request.role(analyst).evidence)
    names = ["valuation.price", "technicals.atr_14", *given]
    figures = [item for item in floor.dossier.select(names) if isinstance(item.value, int | float)]
    yield Section(f"# Key figures\n{_evidence(figures, floor, detailed=False)}", shrinkable=True)
    earlier = [s for s in floor.statements if s.seat.role not in roster.SEE_THE_ACCOUNT]
    yield from map(_transcribed, earlier)
    if seat.role in roster.SEE_THE_ACCOUNT and (account := floor.dossier.select(["account"])):
        # It stays at this place in the transcript, so that the later roles share the prefix.
        yield Section(f"# The account\n{_evidence(account, floor, detailed=False)}")
    yield from map(_transcribed, floor.statements[len(earlier) :])
    if seat.role in roster.SEE_THE_RECORD and (calls := floor.dossier.select(["record"])):
        yield Section(f"# The desk's earlier calls\n{_evidence(calls, floor, detailed=True)}")


def _transcribed(statement: Statement) -> Section:
    return Section(_statement(statement), shrinkable=statement.said.output is None)


def _instruction(seat: Seat, floor: Floor) -> str:
    this, request = floor.request.role(seat.role), floor.request
    lines = ["# Your brief", this.brief]
    if this.output == "speech":
        rounds = request.risk_rounds if seat.role in roster.RISK_ANALYSTS else request.debate_rounds
        kind = "opening" if seat.round == 1 else "rebuttal"
        lines.append(f"This is round {seat.round} of {rounds}: give your {kind}.")
    if request.lang != "en":
        lines.append(f"Write all prose in {LANGUAGES[request.lang]}.")
    return "\n\n".join(lines)


def _statement(statement: Statement) -> str:
    seat, said = statement.seat, statement.said
    this = role(seat.role)
    attributes = f' by="{this.title["en"]}"'
    if this.output == "speech":
        attributes += f' round="{seat.round}"'
    if said.status != "done":
        text = "Unavailable: nothing came from this role. Draw no conclusion from that."
    elif statement.unverified:
        text = f"{said.full_text}\n\nUnverified figures: {'; '.join(statement.unverified[:30])}"
    else:
        text = said.full_text
    return quoted(_TAGS.get(this.output, "plan"), text, attributes)


def _evidence(items: Iterable[Evidence], floor: Floor, *, detailed: bool) -> str:
    """Neighbours with one origin share a line for it, which halves the block."""
    items = list(items)
    lines = []
    known = (item for item in items if item.value is not None)
    for origin, group in groupby(known, _origin if detailed else lambda _: ""):
        if origin:
            lines.append(f"({origin})")
        lines += [_line(item, floor.request.lang, detailed=detailed) for item in group]
    missing = (item for item in items if item.value is None)
    for reason, group in groupby(missing, lambda item: item.reason):
        names = ", ".join(item.name for item in group)
        lines.append(f"Missing: {names}. {without_advice(reason or '')}")
    return quoted("evidence", "\n".join(lines))


def _origin(item: Evidence) -> str:
    # File names say nothing to a model, and a name could carry a date from after the clock.
    return f"as of {item.period_end}" if item.period_end else "undated"


def _line(item: Evidence, lang: str, *, detailed: bool) -> str:
    if isinstance(item.value, dict | list):
        value = json.dumps(item.value, ensure_ascii=False)
    else:
        value = format_value(item.value, item.unit, lang)
    line = f"[{item.id}] {item.name}: {value}"
    if detailed and item.name == "news.headline":
        return f"{line} ({(item.source or '').partition(', via ')[0]})"
    return f"{line} ({item.note})" if detailed and item.note else line
