"""A check's digest, with the facts apart from the opinion."""

import re
from collections.abc import Awaitable, Callable

from nicegui import ui

from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import score_parts as parts
from glassdesk.web.pages.score_parts import Data

t = kit.Phrases("watchlist")
_SOURCE = re.compile(r"\[[^][]*\]$")
_CHANNELS = {"webhook": t.later("Webhook"), "email": t.later("Email")}


def by_company(check: Data) -> Data:
    """The same lines, with each company's on their own."""
    from glassdesk.watch.digest import in_words

    def worded(company: Data) -> Data:
        sections = in_words(check | {"companies": [company]}, check["lang"])["sections"]
        reruns = [event["run_id"] for event in company["events"] if event["kind"] == "rerun"]
        return {"symbol": company["symbol"], "sections": sections, "analyses": reruns}

    companies = [each for each in map(worded, check["companies"]) if each["sections"]]
    return check | {"companies": companies}


def digest(check: Data, refresh: Callable[[], Awaitable[None]]) -> None:
    checked = t("Checked {time}", time=f.local_time(check["checked_at"]))
    with kit.card(check["title"], checked, flush=True), kit.box("gd-list"):
        for company in check["companies"]:
            _company(company)
        with kit.stack("gd-tight gd-region"):
            parts.notes(check["footer"])
            _deliveries(check, refresh)


def _company(company: Data) -> None:
    symbol = company["symbol"]
    sections = {section["name"]: section for section in company["sections"]}
    opinions = sections.pop("opinions", None)
    with kit.box("gd-watchlist-news"):
        kit.text(symbol, tag="h3")
        with kit.stack("gd-tight"):
            for section in sections.values():
                _section(section, symbol)
        if opinions:
            with _section(opinions, symbol).classes("gd-watchlist-opinion"):
                for run_id in company["analyses"]:
                    kit.link(t("Analysis of {symbol}", symbol=symbol), f"/result/{run_id}")


def _section(section: Data, symbol: str) -> ui.element:
    is_a_gap = section["name"] in ("gaps", "reruns")
    with kit.box("gd-watchlist-section", role="group", aria_label=section["title"]) as whole:
        kit.text(section["title"], "gd-label gd-warn" if is_a_gap else "gd-label")
        with kit.box(tag="ul"):
            for line in section["lines"]:
                said = kit.for_a_page(line).removeprefix(symbol).lstrip(":： ")
                source = found[0] if (found := _SOURCE.search(said)) else ""
                with kit.box(tag="li"):
                    kit.text(said.removesuffix(source), tag="span")
                    kit.text(source, "gd-small gd-muted", "span")
    return whole


def _deliveries(check: Data, refresh: Callable[[], Awaitable[None]]) -> None:
    async def send_again() -> None:
        await kit.attempt(lambda: kit.current_app().watch.send(check["run_id"]))
        await refresh()

    for delivery in check["deliveries"]:
        channel = t(_CHANNELS.get(delivery["channel"], delivery["channel"]))
        if delivery["error"]:
            with kit.notice(f"{channel}: {delivery['error']}", "warn"):
                kit.button(t("Send again"), send_again)
        elif delivery["status"] == "sent":
            kit.text(t("Sent: {channel}", channel=channel), "gd-small gd-muted")
