"""Home: where a question starts, and what needs the operator's eye."""

from urllib.parse import urlencode

from nicegui import ui

from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import account_parts as parts
from glassdesk.web.pages import run_parts
from glassdesk.web.pages.account_parts import Data
from glassdesk.web.pages.approvals import countdown, read_waiting
from glassdesk.wiring.first_steps import FirstSteps, first_steps
from glassdesk.wiring.history import listing

t = kit.Phrases("home")
_RUNS_SHOWN, _WAITING_SHOWN, _POLL_SECONDS = 8, 4, 3
_LONGEST_QUERY = 1000
_SECTION_OF = {
    "model": "models",
    "online": "import",
    "sec": "data",
    "macro": "data",
    "broker": "brokers",
}
_STEPS = {
    "model": (
        t.later("Choose a language model"),
        t.later("Until then, fixed rules play every role."),
    ),
    "real_market": (
        t.later("Move to the real market"),
        t.later("These companies are invented. For real ones, run “glassdesk serve”."),
    ),
    "online": (
        t.later("Let the desk fetch data"),
        t.later("GLASSDESK_OFFLINE is on, so it reads only what you have imported."),
    ),
    "sec": (
        t.later("Tell the SEC who you are"),
        t.later("Without SEC_USER_AGENT it may refuse to send filings."),
    ),
    "macro": (
        t.later("Add a FRED key"),
        t.later("It is free, and brings rates, inflation and the VIX."),
    ),
    "broker": (
        t.later("Connect a broker"),
        t.later("Optional. The paper account needs none."),
    ),
}


@kit.page("/")
async def home() -> None:
    app = kit.current_app()
    _prompt(fictional=await kit.fetch(lambda: app.view().fictional))
    every = await kit.fetch(parts.seconds_between_readings)
    kit.Region(parts.read_account, _account, every=every)
    with kit.grid("main-side").classes("gd-home-grid"):
        with kit.card(t("Recent runs"), flush=True) as beside:
            with beside:
                kit.link(t("All runs"), "/history")
            kit.Region(_read_runs, _runs, every=_POLL_SECONDS)
        with kit.stack():
            with kit.card(t("Waiting for you"), flush=True):
                kit.Region(read_waiting, _waiting, every=_POLL_SECONDS)
            kit.Region(_read_steps, _steps)


def _prompt(*, fictional: bool) -> None:
    def go(path: str) -> None:
        ui.navigate.to(_with_query(path, typed.value.strip()))

    with kit.box("gd-card gd-home-prompt"):
        with kit.box():
            kit.text(t("What should the desk look into?"), tag="h1")
            kit.text(t("Name a company for a full analysis, or ask a question."), "gd-muted", "p")
        with kit.row():
            typed = ui.input(placeholder=t("A company, a symbol or a question"))
            typed.props.update(
                {"aria-label": t("Company or question"), "maxlength": _LONGEST_QUERY}
            )
            with typed.add_slot("prepend"):
                kit.icon("search")
            kit.on_enter(typed, lambda: go(_page_for(typed.value)))
            kit.button(t("Analyse"), lambda: go("/research"), kind="primary")
            kit.button(t("Ask"), lambda: go("/ask"))
        with kit.row():
            kit.text(t("Try"), "gd-small gd-muted")
            for example in _examples(fictional=fictional):
                kit.link(example, _with_query(_page_for(example), example), "gd-home-example")


def _examples(*, fictional: bool) -> list[str]:
    if fictional:
        return ["Quillonix Robotics", "TESSARQ", t("How has ZEPHYRIX done this year?")]
    return [t("Apple"), "0700.HK", t("How has NVDA done this year?")]


def _page_for(typed: str) -> str:
    return "/ask" if typed.rstrip().endswith(("?", "？")) else "/research"


def _with_query(path: str, query: str) -> str:
    return f"{path}?{urlencode({'q': query})}" if query else path


def _account(account: Data) -> None:
    if parts.is_unfunded(account):
        with kit.notice(t("The paper account is empty, so no order can fill yet.")):
            kit.link(t("Add play money"), "/portfolio")
        return
    with kit.stats():
        parts.equity_stat(account)
        parts.today_stat(account)
        parts.unrealised_stat(account)
        parts.drawdown_stat(account)


def _read_runs() -> list[Data]:
    runs: list[Data] = listing(kit.current_app().runs, "", (), (), None, _RUNS_SHOWN, 0)["runs"]
    return runs


def _runs(runs: list[Data]) -> None:
    if not runs:
        kit.empty(t("No runs yet"), t("Name a company above, and watch the desk think."), "groups")
        return
    kit.table(
        [
            kit.Column(t("Run"), _run_title, wrap=True),
            kit.Column(t("Outcome"), run_parts.outcome),
            kit.Column(t("Started"), run_parts.started, numeric=True, phone=False),
        ],
        runs,
    )


def _run_title(run: Data) -> None:
    kit.link(run["title"], kit.run_path(run), "gd-link gd-two-lines")
    as_of = run.get("as_of")
    about = (kit.kind_name(run["kind"]), as_of and t("as of {day}", day=f.day(as_of)))
    kit.text(" · ".join(filter(None, (*about, run.get("model")))), "gd-small gd-muted")


def _waiting(orders: list[Data]) -> None:
    with kit.box("gd-list"):
        if not orders:
            kit.text(t("No order waits for approval."), "gd-muted")
        for order in orders[:_WAITING_SHOWN]:
            with kit.row():
                with kit.box("gd-grow"):
                    kit.text(parts.terms(order), "gd-strong")
                    with kit.row():
                        parts.mode_badge(order)
                        countdown(order, "gd-small gd-muted")
                kit.button(t("Review"), path="/approvals")
        if len(orders) > _WAITING_SHOWN:
            with kit.box():
                kit.link(t("{n} more", n=len(orders) - _WAITING_SHOWN), "/approvals")


def _read_steps() -> FirstSteps:
    app = kit.current_app()
    return first_steps(app.settings, fictional=app.view().fictional)


def _steps(found: Data) -> None:
    if not (found["open_steps"] or found["problems"]):
        return
    with kit.card(t("Not set up yet"), flush=True) as beside:
        with beside:
            kit.link(t("Settings"), "/settings")
        with kit.box("gd-list"):
            for problem in found["problems"]:
                detail = " ".join(filter(None, (problem["detail"], problem["next_step"])))
                _step(problem["name"], detail, "error_outline", "gd-bad")
            for name in found["open_steps"]:
                title, why = _STEPS[name]
                _step(t(title), t(why), "radio_button_unchecked", "gd-muted", _SECTION_OF.get(name))


def _step(title: str, detail: str, icon: str, colour: str, section: str | None = None) -> None:
    with kit.box("gd-home-step"):
        kit.icon(icon).classes(colour)
        with kit.box("gd-grow"):
            if section:
                kit.link(title, f"/settings?section={section}")
            else:
                kit.text(title, "gd-strong")
            kit.text(kit.for_a_page(detail), "gd-small gd-muted")
