"""Home."""

from glassdesk.web import kit

t = kit.Phrases("common")


@kit.page("/")
async def home() -> None:
    kit.heading(t("Home"))
