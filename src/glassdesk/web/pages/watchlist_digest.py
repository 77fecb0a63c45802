"""A check's digest, with the facts apart from the opinion."""

from collections.abc import Awaitable, Callable

from nicegui import ui

from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import score_parts as parts
from glassdesk.web.pages.score_parts import Data

t = kit.Phrases("watchlist")
_CHANNELS = {"webhook": t.later("Webhook"), "email": t.later("Email")}


def digest(check: Data, refresh: Callable[[], Awaitable[None]]) -> None:
    sections = {section["name"]: section for section in check["sections"]}
    checked = t("Checked {time}", time=f.local_time(check["checked_at"]))
    with kit.card(check["title"], checked):
        opinions = sections.pop("opinions", None)
        if sections or opinions:
            with kit.grid("2") if sections and opinions else kit.stack():
                with kit.stack("gd-region"):
                    for section in sections.values():
                        _section(section)
                if opinions:
                    with _section(opinions).classes("gd-watchlist-opinion"):
                        _analyses(check["companies"])
        parts.notes(check["footer"])
        _deliveries(check, refresh)


def _section(section: Data) -> ui.element:
    with kit.box("gd-watchlist-section", role="group", aria_label=section["title"]) as whole:
        kit.text(section["title"], "gd-warn" if section["name"] in ("gaps", "reruns") else "", "h3")
        with kit.box(tag="ul"):
            for line in section["lines"]:
                kit.text(line, tag="li")
    return whole


def _analyses(companies: list[Data]) -> None:
    with kit.row():
        for company in companies:
            for event in (event for event in company["events"] if event["kind"] == "rerun"):
                label = t("Analysis of {symbol}", symbol=company["symbol"])
                kit.link(label, f"/result/{event['run_id']}", "gd-link gd-small")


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
