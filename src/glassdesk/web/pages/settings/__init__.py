"""Settings: the `.env` file, outside MCP servers and data files."""

from glassdesk.core.errors import NotFound
from glassdesk.web import kit
from glassdesk.web.pages.settings.groups import groups_of
from glassdesk.web.pages.settings.rows import said
from glassdesk.web.pages.settings.servers import servers
from glassdesk.web.pages.settings.uploads import uploads
from glassdesk.wiring.configuration.entries import words

t = kit.Phrases("settings")
_SECTIONS = (
    *("models", "research", "data", "import", "tools"),
    *("watchlist", "brokers", "trading", "system"),
)
_OWN = {"import": t.later("Import files"), "tools": t.later("Outside tools")}


@kit.page("/settings")
async def settings(section: str = _SECTIONS[0]) -> None:
    async def reload() -> None:
        if await kit.attempt(kit.reload_app, done=t("The settings were read again.")):
            await refresh()

    if section not in _SECTIONS:
        raise NotFound(t("Settings has no such section."))
    with kit.heading(t("Settings"), t("What you save applies at once. Keys are never shown.")):
        kit.button(t("Reload from files"), reload, icon="refresh")
    with kit.box("gd-settings"):
        _navigation(section)
        with kit.stack():
            own = {"import": uploads, "tools": servers}.get(section)
            refresh = await (own() if own else groups_of(section))


def _navigation(current: str) -> None:
    with kit.box("gd-settings-nav", "nav", aria_label=t("Sections")):
        for section in _SECTIONS:
            title = t(_OWN[section]) if section in _OWN else said(words("sections", section))
            link = kit.link(title, f"/settings?section={section}", "")
            if section == current:
                link.props["aria-current"] = "page"
