"""Outside MCP servers: `mcp_config.json`, and a test of each server in it."""

from functools import partial

from nicegui import ui

from glassdesk.web import kit
from glassdesk.web.pages.settings.outcomes import Outcome, Refresh
from glassdesk.wiring.configuration.masking import MASK
from glassdesk.wiring.configuration.outside_servers import (
    MAX_EDITED_CHARS,
    Listed,
    ServersFile,
    Shown,
)
from glassdesk.wiring.configuration.trials import try_server

t = kit.Phrases("settings")
_EXAMPLE = """\
{"mcpServers": {
  "local": {"command": "uvx", "args": ["my-server"], "env": {"MY_KEY": "…"}},
  "remote": {"url": "https://example.com/mcp", "headers": {"Authorization": "Bearer …"},
             "timeout": 60, "disabled": false}
}}"""


async def servers() -> Refresh:
    async def refresh() -> None:
        shown = await problem.of(lambda: _file().shown())
        with place.clear():
            if shown:
                _list(shown.servers)
                _editor(shown, refresh)

    problem, place = Outcome(), kit.stack()
    await refresh()
    return refresh


def _file() -> ServersFile:
    return ServersFile(kit.current_app().settings)


def _list(listed: list[Listed]) -> None:
    about = t("Roles that may call tools also get these servers' read-only tools.")
    with kit.card(t("MCP servers"), about, flush=True):
        if not listed:
            kit.empty(t("No outside servers"), t("Add one below."), "extension")
        for server in listed:
            _server(server)


def _server(server: Listed) -> None:
    async def test() -> None:
        await outcome.test(partial(try_server, kit.current_app().settings, server.name))

    with kit.box("gd-settings-fold", role="group", aria_label=server.name):
        with kit.box("gd-settings-head"):
            with kit.box("gd-grow"):
                with kit.row():
                    kit.text(server.name, "gd-strong gd-settings-name")
                    if server.disabled:
                        kit.badge(t("Switched off"))
                kit.text(server.address, "gd-mono gd-muted gd-settings-name")
            kit.button(t("Test"), test, icon="cable")
        outcome = Outcome()


def _editor(shown: Shown, refresh: Refresh) -> None:
    async def save() -> None:
        text = str(field.value)
        if saved := await outcome.of(lambda: [_file().save(text, seen=shown.text)]):
            await refresh()
            if saved[0]:
                kit.toast(
                    t("Saved without its comments, which are in {path}.", path=saved[0]), "warn"
                )
            else:
                kit.toast(t("Saved, and in use."))

    with kit.card("mcp_config.json", t("{mask} keeps the value that is stored.", mask=MASK)):
        field = ui.textarea(value=shown.text.rstrip()).classes("gd-settings-json")
        field.props.update(
            {"aria-label": "mcp_config.json", "spellcheck": "false", "autocapitalize": "off"},
            rows=min(max(shown.text.count("\n") + 1, 8), 28),
            maxlength=MAX_EDITED_CHARS + 1,
        )
        with kit.box(tag="details"):
            kit.text(t("An example"), "gd-link gd-info gd-settings-more", "summary")
            kit.text(_EXAMPLE, "gd-code")
        outcome = Outcome()
        with kit.row("gd-between"):
            warning = t("A command is a program that runs on the server, as its user.")
            kit.text(warning, "gd-small gd-muted gd-grow")
            kit.button(t("Save"), save, kind="primary")
    kit.text(t("This page saves to {path}.", path=shown.path), "gd-small gd-muted gd-settings-foot")
