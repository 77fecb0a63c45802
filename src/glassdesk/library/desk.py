"""glassdesk for programs and notebooks. Each method answers as its command does under `--json`."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self, cast

from glassdesk.app import App
from glassdesk.core.envelope import jsonable
from glassdesk.core.errors import GlassdeskError, InvalidRequest, UsageError
from glassdesk.core.records import Basis
from glassdesk.library.results import Analysis, Backtest, Bar, Contest, Facts
from glassdesk.library.waiting import wait_for
from glassdesk.settings import Settings

When = str | date | None
File = str | Path
Value = int | float | bool | str


class Desk:
    """One home folder, shared with the command line and the web app.

    `settings` outrank the environment and the `.env` files. Every failure is a GlassdeskError,
    with a `code`, a `message` and `data`.
    """

    def __init__(
        self, home: File | None = None, settings: Mapping[str, Value] | None = None
    ) -> None:
        given = {name: str(value) for name, value in (settings or {}).items()}
        if home is not None:
            given["GLASSDESK_HOME"] = str(home)
        self._app = App(Settings.load(given))

    @classmethod
    def demo(cls, home: File | None = None, settings: Mapping[str, Value] | None = None) -> Self:
        """The fictional market, which needs no key and no network."""
        desk = cls(home, settings)
        desk._app = desk._app.demo()
        return desk

    def import_data(
        self,
        *files: File,
        symbol: str | None = None,
        series: str | None = None,
        basis: Literal["traded", "split-adjusted", "adjusted"] | None = None,
        known_at: When = None,
    ) -> list[dict[str, Any]]:
        """Stores files or folders, and returns what was read from each file."""
        from glassdesk.market.files.importer import import_files
        from glassdesk.market.files.reading import ImportOptions

        if basis is not None and basis not in list(Basis):
            raise UsageError(f"basis is one of {', '.join(Basis)}.")
        saved = None if known_at is None else self._app.clock(_typed(known_at))
        options = ImportOptions(symbol, series, None if basis is None else Basis(basis), saved)
        return list(jsonable(import_files(self._app.store, files, options)))

    def bars(self, symbol: str, *, as_of: When = None, timeframe: str = "1d") -> list[Bar]:
        """Oldest first, adjusted for the splits known by then. `pandas.DataFrame` takes them."""
        history = self._app.view(_typed(as_of)).history(symbol, timeframe, adjust="splits")
        return list(jsonable(history.rows()))

    def facts(self, company: str, *, as_of: When = None) -> Facts:
        """A company's figures, each with its source, and a SWOT. No model is called."""
        from glassdesk.market.baskets.collect import facts_about

        return cast(Facts, jsonable(facts_about(self._app.view(_typed(as_of)), company)))

    def analyze(
        self,
        query: str,
        *,
        as_of: When = None,
        model: str | None = None,
        agents: Sequence[str] | None = None,
        debate_rounds: int | None = None,
        risk_rounds: int | None = None,
        fast: bool = False,
        horizon: str | None = None,
        lang: str | None = None,
        max_cost: float | None = None,
        samples: int | None = None,
    ) -> Analysis:
        """Has the roles research a company, debate it and decide.

        A run that does not complete is raised, with what it has so far as the error's `data`.
        """
        from glassdesk.research.request import Options

        options = Options(
            as_of=_typed(as_of),
            model=model,
            agents=agents.split(",") if isinstance(agents, str) else agents,
            debate_rounds=debate_rounds,
            risk_rounds=risk_rounds,
            fast=fast,
            horizon=horizon,
            lang=lang,
            max_cost=max_cost,
            samples=samples,
        )
        request = self._app.analysis_request(query, options)
        return cast(Analysis, _completed(wait_for(self._app.research.analyze(request))))

    def backtest(
        self,
        strategy: str | Path,
        symbol: str,
        *,
        start: When = None,
        end: When = None,
        timeframe: str = "1d",
        capital: float = 10_000,
        costs: bool = True,
        params: Mapping[str, Value] | None = None,
        sweep: Mapping[str, Sequence[Value]] | None = None,
        as_of: When = None,
    ) -> Backtest:
        """`strategy` is source text, or the path of a `.py` file. It runs in the sandbox."""
        from glassdesk.lab.strategy import Strategy
        from glassdesk.tools.backtesting import backtest_symbol

        is_file = isinstance(strategy, Path) or (strategy.endswith(".py") and "\n" not in strategy)
        code = Strategy.read(strategy) if is_file else Strategy(str(strategy))
        answer = backtest_symbol(
            self._app.view(_typed(as_of)),
            code.with_params(params or {}),
            symbol,
            timeframe=timeframe,
            start=_day(start),
            end=_day(end),
            capital=capital,
            with_costs=costs,
            sweep={name: list(values) for name, values in (sweep or {}).items()},
        )
        return cast(Backtest, jsonable(answer))

    def contest(self, config: File | Mapping[str, Any], *, fresh: bool = False) -> Contest:
        """Plays a config, given as a file or as its content. A repeated call goes on with it."""
        from glassdesk.arena.config import load_config, parse_config

        if isinstance(config, Mapping):  # the files that it names are in the working folder
            loaded, path = parse_config(dict(config)), Path("contest.json")
        else:
            loaded, path = load_config(Path(config)), Path(config)
        return cast(Contest, _completed(wait_for(self._app.arena.run(loaded, path, fresh=fresh))))

    def read(self, run_id: str = "last") -> dict[str, Any]:
        """A run of any kind, as far as it got."""
        return dict(jsonable(self._app.read_run(run_id)))

    def resume(self, run_id: str = "last") -> dict[str, Any]:
        """Finishes an analysis or a contest. No finished model call is paid for again."""
        run = self._app.runs.get(run_id)
        service = self._app.arena if run.kind == "contest" else self._app.research
        return _completed(wait_for(service.resume(run.run_id)))

    def export(self, run_id: str, file: File) -> Path:
        """Writes a run in the format of the file's suffix, as `glassdesk runs export` does."""
        from glassdesk.reports.export import write_file
        from glassdesk.wiring.history import exported

        path = Path(file)
        write_file(exported(self._app, self._app.runs.get(run_id), None, path).content, path)
        return path.absolute()


def _typed(when: When) -> str | None:
    if isinstance(when, str) and not when.strip():
        raise UsageError("The date is empty. Write one such as 2025-06-02, or leave it out.")
    return when.isoformat() if isinstance(when, date) else when


def _day(when: When) -> date | None:
    try:
        return None if when is None else date.fromisoformat(str(when)[:10])
    except ValueError:
        raise UsageError(f"{str(when)[:40]!r} is not a date such as 2025-06-02.") from None


def _completed(result: dict[str, Any]) -> dict[str, Any]:
    if result["status"] == "completed":
        return result
    if result["status"] == "waiting":
        step = f"Ask that to go on with run {result['run_id']}."
        raise InvalidRequest(f"This run waits for an MCP client. {step}", result)
    error = result["error"]
    resume = f"Finished work is kept: resume({result['run_id']!r}) goes on."
    raise GlassdeskError(f"{error['message']} {resume}", result, code=error["code"])
