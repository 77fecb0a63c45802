"""Result: the verdict first, then what it rests on."""

from functools import partial
from urllib.parse import urlencode

from fastapi.responses import RedirectResponse

from glassdesk.core.errors import MarketDataError, UnknownSymbol
from glassdesk.store.runs import UNDER_WAY
from glassdesk.trading.account import ClockBehind
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import figure_parts as figures
from glassdesk.web.pages import run_parts as parts
from glassdesk.web.pages.result_reports import Reports
from glassdesk.web.pages.run_parts import Data
from glassdesk.wiring import following

t = kit.Phrases("result")
_UNVERIFIED_SHOWN = 12
_CLOSED = ("order_closed", "approval_expired")
_TONES = {"up": "gd-up", "down": "gd-down", "flat": "gd-info", "none": "gd-neutral"}
_LEVELS = {
    "entry": (t.later("Entry"), "var(--muted)"),
    "stop": (t.later("Stop"), "var(--down)"),
    "target": (t.later("Target"), "var(--up)"),
}
_LINES = {
    "sma_50": (t.later("MA 50"), "var(--series-1)"),
    "sma_200": (t.later("MA 200"), "var(--series-2)"),
    "bollinger_upper": (t.later("Bollinger bands"), "var(--line-strong)"),
    "bollinger_lower": (t.later("Bollinger bands"), "var(--line-strong)"),
}


@kit.page("/result")
async def newest_result() -> RedirectResponse | None:
    runs = kit.current_app().runs
    newest, _ = await kit.fetch(partial(runs.search, "", ["analysis"], ["completed"], limit=1))
    if newest:
        return RedirectResponse(kit.run_path(newest[0]))
    kit.heading(t("Result"))
    hint = t("A finished analysis opens here, with its verdict and the source of every figure.")
    with kit.card(), kit.empty(t("No analysis has finished yet"), hint, "fact_check"):
        kit.button(t("Start an analysis"), path="/research", kind="primary")
    return None


@kit.page("/result/{run_id}")
async def result(run_id: str) -> RedirectResponse | None:
    app, lang = kit.current_app(), kit.language()
    found = await kit.fetch(lambda: parts.located(run_id))
    if found["kind"] != "analysis" or found["status"] in UNDER_WAY:
        return RedirectResponse(kit.run_path(found))
    run = await kit.fetch(lambda: following.outcome(app, found["run_id"], lang))
    _heading(run)
    with figures.sourced(run["evidence"]):
        _verdict(run)
        _cautions(run)
        with kit.grid("main-side").classes("gd-level"):
            with kit.card(t("Price"), t("Only what the run could see")):
                kit.Region(partial(_read_prices, run), partial(_chart, run))
            _key_figures(run)
        with kit.box("gd-result-panels"):
            for panel in run["panels"]:
                with kit.card(panel["title"]):
                    figures.prose(panel["html"])
    Reports(run)
    closing = (run["usage"], run["disclaimer"], t("Run {id}", id=run["run_id"]))
    kit.text(" ".join(closing), "gd-small gd-muted", "p")
    return None


def _heading(run: Data) -> None:
    async def propose() -> None:
        if answer := await kit.attempt(partial(kit.current_app().research.propose, run["run_id"])):
            with outcome.clear():
                _proposal(answer)

    about = f"{t('as of {day}', day=f.day(run['as_of']))} · {run['played_by']}"
    with kit.heading(run["company"], about):
        again = urlencode({"q": run["query"]})
        kit.button(t("Analyse again"), path=f"/research?{again}").classes("gd-wide-only")
        parts.export_menu(run)
        if run["status"] != "completed":
            kit.button(t("Go to the run"), path=f"/research/{run['run_id']}", kind="primary")
        elif run["decision"]["action"] in ("buy", "sell"):
            kit.button(t("Propose the order"), propose, kind="primary", icon="send")
    with kit.stack("gd-region") as outcome:
        if run["proposal"]:
            _proposal(run["proposal"], earlier=True)


def _proposal(answer: Data, *, earlier: bool = False) -> None:
    """An earlier answer may be out of date, so it says nothing of where the order stands."""
    if answer["status"] in ("none", "refused"):
        kit.notice(
            _why_not(answer, earlier=earlier), "warn" if answer["status"] == "refused" else "info"
        )
        return
    waits = answer["status"] == "pending_approval" and not earlier
    said = t("{order} waits for your approval.") if waits else t("{order} has been proposed.")
    order = f"{kit.action_name(answer['side'])} {f.shares(answer['amount'])} {answer['symbol']}"
    with kit.notice(said.format(order=order), "good" if waits else "info"):
        if answer["status"] != "pending_approval":
            kit.status_badge(answer["status"])
        kit.link(t("Review it"), "/approvals")


def _why_not(answer: Data, *, earlier: bool) -> str:
    reason, code = answer.get("reason") or "", answer.get("error", {}).get("code")
    if code in _CLOSED and answer["error"]["data"]["status"] in ("refused", "rejected", "expired"):
        return t("This verdict's order did not trade. For a new one, analyse the company again.")
    if code == ClockBehind.code:
        reason = t("This verdict is older than the account's last trade. Analyse it again.")
    if earlier:
        return t("The last try proposed no order. {reason}", reason=reason)
    return t("No order was proposed. {reason}", reason=reason)


def _verdict(run: Data) -> None:
    verdict = run["verdict"]
    with kit.box("gd-card gd-flush gd-result-verdict", "section", aria_label=t("Verdict")):
        with kit.box("gd-result-ruling"):
            with kit.box():
                kit.text(verdict["word"], f"gd-result-word {_TONES[verdict['tone']]}", "h2")
                for detail in verdict["details"]:
                    kit.text(detail, "gd-muted")
            with kit.stack("gd-tight"):
                figures.prose(run["summary"])
                with kit.row():
                    parts.labels(run)
                    if run["instrument"]["fictional"]:
                        kit.badge(t("Fictional company"))
                    if run["verified"]:
                        kit.badge(t("Figures with a source: {n}", n=run["verified"]), "good")
                if run["hindsight"] and run["model"] != "rules":
                    kit.text(parts.hindsight_caution(), "gd-small gd-muted", "p")
        if run["terms"]:
            with kit.stats():
                for label, value in run["terms"].items():
                    with kit.box("gd-stat", role="group", aria_label=label):
                        kit.text(label, "gd-label")
                        figures.figure(value, figures.OWN, "gd-stat-value")


def _cautions(run: Data) -> None:
    if run["status"] != "completed":
        kit.notice(t("This run did not finish. What follows is the part that did."), "warn")
    if run["failed_roles"]:
        missing = t("These roles failed, so their views are missing: {x}", x=run["failed_roles"])
        kit.notice(missing, "warn")
    if unverified := run["unverified"]:
        said = t("Figures that match no evidence: {n}", n=len(unverified))
        with kit.notice(said, "warn").classes("gd-result-unverified"), kit.row():
            distinct = [*dict.fromkeys((each["text"], each["title"]) for each in unverified)]
            for written, role in distinct[:_UNVERIFIED_SHOWN]:
                with kit.box():
                    figures.figure(written, figures.UNVERIFIED)
                    kit.text(f" {role}", "gd-small gd-muted", "span")
            if len(distinct) > _UNVERIFIED_SHOWN:
                kit.text("…")


def _read_prices(run: Data) -> Data:
    try:
        return following.prices_seen(kit.current_app().view, run)
    except (MarketDataError, UnknownSymbol) as error:
        return {"problem": error.message}


def _chart(run: Data, prices: Data) -> None:
    if "problem" in prices:
        kit.empty(t("No prices to show"), prices["problem"], "candlestick_chart")
        return
    bars, decision = prices["bars"], run["decision"]
    lines = [
        kit.Line(t(label), prices["lines"][name], colour=colour)
        for name, (label, colour) in _LINES.items()
        if name in prices["lines"]
    ]
    if any(None in bar.values() for bar in bars):  # a close alone makes no candle
        lines.insert(
            0, kit.Line(t("Close price"), [b["close"] for b in bars], colour="var(--text)")
        )
    levels = [
        kit.Level(t(label), decision[name], colour)
        for name, (label, colour) in _LEVELS.items()
        if decision[name]
    ]
    label = t("Daily prices to {day}", day=bars[-1]["date"])
    kit.candle_chart(label, bars, lines=lines, levels=levels, visible=110, height=360)
    basis = [t("adjusted for dividends")] if prices["with_dividends"] else []
    kit.text(" · ".join((label, prices["source"], *basis)), "gd-small gd-muted", "p")


def _key_figures(run: Data) -> None:
    with kit.card(t("Key figures"), t("Click any figure for its source")):
        if not run["key_figures"]:
            kit.empty(t("The run had no figures"), icon_name="table_rows")
        with kit.box("gd-run-lines gd-result-key"):
            for item in (run["evidence"][each] for each in run["key_figures"]):
                with kit.box(role="group", aria_label=item["label"]):
                    kit.text(item["label"], "gd-muted")
                    figures.figure(item["value"], item["id"], "gd-strong")
