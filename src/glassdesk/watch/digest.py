"""A check's findings in words. Facts come from code, and a model speaks under opinion only."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from glassdesk.core.facts import RATIO
from glassdesk.core.formatting import format_value
from glassdesk.core.text import one_line
from glassdesk.watch.findings import Event
from glassdesk.watch.inspection import Company
from glassdesk.watch.ledger import Digest
from glassdesk.watch.wording import Words

MOST_NAMED, MOST_FILINGS_SHOWN = 8, 3
LONGEST_OPINION, LONGEST_LINE = 400, 900


def state_of(company: Company) -> str:
    """A company is quiet only if everything about it could be checked and nothing is left over."""
    if company["events"]:
        return "changed"
    left_over = company["rerun"] and company["rerun"]["status"] not in ("completed", "off")
    return "incomplete" if company["gaps"] or left_over else "quiet"


def in_words(digest: Digest, lang: str) -> Digest:
    """Adds `title`, `sections`, `footer` and `text`. All of it is plain text, never markup."""
    say, companies = Words(lang), digest["companies"]
    writers: dict[str, Callable[[Company, Words], Iterator[str]]] = {
        "facts": _facts,
        "gaps": _gaps,
        "opinions": _opinions,
        "reruns": lambda company, say: _not_rerun(company, digest, say),
    }
    sections: list[dict[str, Any]] = [
        {"name": name, "title": say(f"digest.{name}"), "lines": lines}
        for name, write in writers.items()
        if (lines := [_line(c, text, say) for c in companies for text in write(c, say)])
    ]
    title = say("digest.title", day=digest["as_of"][:10], headline=_headline(companies, say))
    footer = list(_footer(digest, say))
    blocks = ["\n".join([s["title"], *(f"- {line}" for line in s["lines"])]) for s in sections]
    text = "\n\n".join(filter(None, [title, *blocks, "\n".join(footer)]))
    words = {"title": title, "sections": sections, "footer": footer, "text": text}
    return digest | {"lang": say.lang} | words


def trigger_text(trigger: Mapping[str, Any], say: Words) -> str:
    level = _level(trigger, say)
    if trigger["kind"] != "condition":
        return say("term.pair", name=say(f"term.{trigger['kind']}"), value=level)
    comparison = say(f"term.{trigger['comparison']}")
    metric = say.metric(trigger["metric"])
    return say("term.condition", metric=metric, comparison=comparison, level=level)


def _line(company: Company, text: str, say: Words) -> str:
    return one_line(say("digest.line", symbol=company["symbol"], text=text), LONGEST_LINE)


def _headline(companies: Sequence[Company], say: Words) -> str:
    parts = [
        say(f"digest.{state}", symbols=named)
        for state in ("changed", "incomplete")
        if (named := _named(companies, state, say))
    ]
    return say("digest.joint").join(parts) or say(f"digest.{'all_quiet' if companies else 'empty'}")


def _named(companies: Sequence[Company], state: str, say: Words) -> str:
    symbols = [company["symbol"] for company in companies if company["state"] == state]
    named, more = say.listing(symbols[:MOST_NAMED]), len(symbols) - MOST_NAMED
    return say("digest.more", symbols=named, count=more) if more > 0 else named


def _facts(company: Company, say: Words) -> Iterator[str]:
    events = [event for event in company["events"] if event["kind"] != "rerun"]
    passed_over = [event for event in events if event["kind"] == "filing"][:-MOST_FILINGS_SHOWN]
    for event in events:
        if event not in passed_over:
            yield _sourced(_happened(event, say), event.get("source"), say)
    if passed_over:
        yield say("event.earlier_filings", count=len(passed_over))
    if events and (price := company["price"]):
        values = {"value": format_value(price["value"], price["unit"]), "day": price["day"]}
        text = say("event.price", **values)
        if (change := price["change_since_call"]) is not None:
            called = company["verdict"]["as_of"][:10]
            text = say("event.price_since", change=f"{change:+.1%}", called=called, **values)
        yield _sourced(text, price["source"], say)


def _happened(event: Event, say: Words) -> str:
    kind, day = event["kind"], event["day"]
    if kind == "filing":
        description = say.table("forms").get(event["form"], event["description"])
        return say("event.filing", form=event["form"], day=day, description=description)
    if kind in ("statements", "expired"):
        return say(f"event.{kind}", day=day, period_end=event.get("period_end"))
    value = format_value(event["value"], event["unit"], say.lang)
    if kind == "condition":
        text = say("event.condition", day=day, value=value, condition=trigger_text(event, say))
    else:
        of, level = say(f"event.{event['of']}"), _level(event, say)
        text = say(f"event.{kind}", day=day, of=of, value=value, level=level)
    already = say("event.met_at_call") if event["met_at_call"] else None
    return say.sentences(text, _split(event, say), already)


def _split(event: Event, say: Words) -> str | None:
    factor = event["split_factor"]
    if factor == 1 or "share" not in event["unit"]:
        return None
    phrase = "event.split" if factor > 1 else "event.reverse_split"
    return say(phrase, factor=f"{max(factor, 1 / factor):.4g}")


def _level(trigger: Mapping[str, Any], say: Words) -> str:
    level, unit = trigger["level"], trigger["unit"]
    return f"{level * 100:.4g}%" if unit == RATIO else format_value(level, unit, say.lang)


def _sourced(text: str, source: str | None, say: Words) -> str:
    return say("digest.sourced", text=text, source=say.reason(source)) if source else text


def _gaps(company: Company, say: Words) -> Iterator[str]:
    has_new_verdict = any(event.get("action") for event in company["events"])
    for gap in company["gaps"]:
        if has_new_verdict and gap["kind"] in ("no_verdict", "expired"):
            continue
        yield say(
            f"gap.{gap['kind']}",
            symbol=company["symbol"],
            day=gap.get("day"),
            days=_days(gap["days"], say) if "days" in gap else None,
            condition=trigger_text(gap["trigger"], say) if "trigger" in gap else None,
            reason=say.reason(gap.get("reason", "")),
        )


def _days(days: Sequence[str], say: Words) -> str:
    if len(days) == 1:
        return days[0]
    return say("digest.days", count=len(days), first=days[0], last=days[-1])


def _opinions(company: Company, say: Words) -> Iterator[str]:
    for event in (event for event in company["events"] if event["kind"] == "rerun"):
        action, before = event["action"], event["before"]
        lead = say("opinion.abstained")
        if action:
            turn = "first" if before is None else "same" if before == action else "changed"
            lead = say(
                f"opinion.{turn}",
                action=say(f"term.{action}"),
                before=before and say(f"term.{before}"),
                confidence=f"{event['confidence']:.0%}",
            )
        summary = one_line(event["summary"] or "", LONGEST_OPINION)
        doubted = [figure for figure in dict.fromkeys(event["unverified"]) if figure in summary]
        doubt = say("opinion.unverified", figures=say.listing(doubted)) if doubted else None
        run = say("opinion.run", model=event["model"], run_id=event["run_id"])
        yield say("digest.sourced", text=say.sentences(lead, summary, doubt), source=run)


def _not_rerun(company: Company, digest: Digest, say: Words) -> Iterator[str]:
    rerun = company["rerun"]
    if rerun and rerun["status"] not in ("completed", "off"):
        cap, error = _dollars(digest["max_cost"]), say.reason(rerun.get("error") or "")
        yield say(f"rerun.{rerun['status']}", cap=cap, count=digest["max_reruns"], error=error)


def _footer(digest: Digest, say: Words) -> Iterator[str]:
    companies, usage = digest["companies"], digest["usage"]
    if quiet := _named(companies, "quiet", say):
        yield say("digest.quiet", symbols=quiet)
    for kind in dict.fromkeys(kind for company in companies for kind in company["notes"]):
        yield say(f"note.{kind}")
    if usage["model_calls"] and usage["cost_usd"] is None:
        yield say("digest.spent_unpriced", calls=usage["model_calls"], count=digest["max_reruns"])
    elif usage["model_calls"]:
        cost, cap = _dollars(usage["cost_usd"]), _dollars(digest["max_cost"])
        yield say("digest.spent", calls=usage["model_calls"], cost=cost, cap=cap)
    if digest["fictional"]:
        yield say("digest.fictional")
    elif digest["hindsight"]:
        yield say("digest.replay", day=digest["as_of"][:10])


def _dollars(amount: float) -> str:
    return f"${amount:,.{4 if 0 < amount < 0.1 else 2}f}"
