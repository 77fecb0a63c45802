"""The web app in a real Chromium. One `glassdesk demo --web` and one browser serve every test."""

import asyncio
import json
import os
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from glassdesk.app import App
from glassdesk.settings import Settings
from tests.support.cli import spawn
from tests.support.desk import play_role
from tests.support.model_endpoint import ModelEndpoint
from tests.support.serving import bearer, call, over_http, talk

PATIENCE_MS = 60_000
_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
_SETTLED = """() => window.did_handshake && !document.querySelector('.gd-skeleton')
    && [...document.querySelectorAll('.gd-chart')].every(chart => chart.querySelector('svg'))"""


class Site:
    """A running server. Tests share its store, so each leaves it as the others expect it."""

    def __init__(self, started, folder, model=None, token=None):
        self.url, self.link = started["url"], started["web_url"]
        self.token = token or started["operator_token"]
        self.folder, self.model = folder, model
        self.http = httpx.Client(
            base_url=self.url, headers=bearer(self.token), trust_env=False, verify=False, timeout=60
        )

    @contextmanager
    def app(self):
        """The server's store, opened in this process."""
        opened = App(Settings.load({"GLASSDESK_HOME": str(self.folder / "home")})).demo()
        try:
            yield opened
        finally:
            opened.store.close()

    def tool(self, name, /, **arguments):
        """Calls a tool over MCP, as an agent would, and returns the envelope."""
        server = over_http(f"{self.url}/mcp", self.token)
        return in_other_thread(lambda: talk(server, lambda c: call(c, name, **arguments)))

    def log(self):
        return (self.folder / "server.log").read_text(encoding="utf-8")


def in_other_thread(work):
    """For code that starts an event loop, since Playwright's runs in this thread."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


@contextmanager
def running(folder, *arguments, model=None, **settings):
    home = {"GLASSDESK_HOME": str(folder / "home"), "GLASSDESK_OFFLINE": "true"}
    environment = os.environ | home | settings
    environment.pop("PYTEST_CURRENT_TEST", None)  # NiceGUI acts differently when it sees this
    log = folder / "server.log"
    with (
        log.open("w", encoding="utf-8") as errors,
        spawn(*arguments, "--port", 0, "--json", cwd=folder, env=environment, stderr=errors) as run,
    ):
        try:
            started = json.loads(run.stdout.readline() or "{}")
            assert started.get("ok"), (started, log.read_text(encoding="utf-8"))
            site = Site(started["data"], folder, model, settings.get("API_OPERATOR_TOKEN"))
            with site.http:
                yield site
        finally:
            run.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
            try:
                run.wait(20)
            except subprocess.TimeoutExpired:
                run.kill()


@contextmanager
def demo_site(folder):
    with (
        ModelEndpoint(play_role) as model,
        running(
            folder,
            *("demo", "--web"),
            model=model,
            OPENAI_BASE_URL=model.url,
            MODEL_NAME="scripted",
            EXECUTION_APPROVAL_MODE="approve_each",
        ) as site,
    ):
        yield site


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@cache
def _context(browser, url):
    """Shared, since a page loads much faster once the browser has cached its scripts."""
    size = {"width": 1440, "height": 900}
    context = browser.new_context(base_url=url, viewport=size, locale="en-US")
    context.set_default_timeout(PATIENCE_MS)
    return context


class Tab:
    """One page, with no cookies yet. `page` is Playwright's."""

    def __init__(self, browser, site):
        self.site, self.problems = site, []
        self.context = _context(browser, site.url)
        self.context.clear_cookies()
        self.page = self.context.new_page()
        self.page.on("console", self._on_console)
        self.page.on("pageerror", lambda error: self.problems.append(f"script: {error}"))
        self.page.on("dialog", self._on_dialog)
        self.page.on("websocket", self._on_request)
        self.context.on("request", self._on_request)

    def close(self):
        self.context.remove_listener("request", self._on_request)
        for page in self.context.pages:
            page.close()

    def sign_in(self):
        self.context.request.post("/sign-in", form={"token": self.site.token}, max_redirects=0)
        return self

    def open(self, path="/"):
        """Returns Playwright's page, once it is connected and nothing is loading."""
        self.page.goto(path)
        return self.settled()

    def settled(self):
        """Call it after following a link or reloading, before the next click."""
        self.page.wait_for_function(_SETTLED)
        return self.page

    def prefer(self, **choices):
        """`language`, `theme` or `up`, from the next page load on."""
        self.context.add_cookies(
            [
                {"name": f"glassdesk_{n}", "value": v, "url": self.site.url}
                for n, v in choices.items()
            ]
        )

    def forgive(self, pattern):
        """Takes back problems that the test has caused on purpose, such as a 404."""
        self.problems[:] = [each for each in self.problems if not re.search(pattern, each)]

    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")

    def screenshot(self, file):
        """The whole page. The window grows to hold it, so that the side bar does too."""
        size = self.page.viewport_size
        height = self.page.evaluate("document.documentElement.scrollHeight")
        self.page.set_viewport_size(size | {"height": height})
        self.page.evaluate("document.fonts.ready")
        self.page.screenshot(path=file, animations="disabled")
        self.page.set_viewport_size(size)

    def screenshots(self, path, folder, languages=("en", "zh")):
        """At 1440 and 390 pixels, light and dark, as NAME-LANGUAGE-WIDTH-THEME.png."""
        name = re.sub(r"\W+", "-", path).strip("-") or "home"
        for language in languages:
            self.prefer(language=language)
            for width, height in ((1440, 900), (390, 844)):
                self.page.set_viewport_size({"width": width, "height": height})
                self.open(path)
                if self.overflows():
                    self.problems.append(f"{path} scrolls sideways at {width} pixels")
                for theme in ("light", "dark"):
                    self.page.emulate_media(color_scheme=theme)
                    self.screenshot(Path(folder) / f"{name}-{language}-{width}-{theme}.png")

    def _on_console(self, message):
        if message.type == "error":
            self.problems.append(f"console: {message.text} {message.location.get('url')}")

    def _on_dialog(self, dialog):
        self.problems.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    def _on_request(self, request):
        own = (f"{self.site.url}/", f"{self.site.url.replace('http', 'ws', 1)}/", "data:", "blob:")
        if not request.url.startswith(own):
            self.problems.append(f"left the server: {request.url}")


@pytest.fixture(scope="session")
def site(tmp_path_factory, no_user_settings):
    with demo_site(tmp_path_factory.mktemp("site")) as started:
        yield started


@pytest.fixture(scope="session")
def _parked_browser():
    """Playwright leaves its loop marked as running, which would stop other tests' `asyncio.run`."""
    with chromium() as launched:
        loop = asyncio.get_running_loop()
        asyncio._set_running_loop(None)
        yield launched, loop
        asyncio._set_running_loop(loop)


@pytest.fixture
def browser(_parked_browser):
    launched, loop = _parked_browser
    asyncio._set_running_loop(loop)
    yield launched
    asyncio._set_running_loop(None)


@contextmanager
def checked_tab(browser, site):
    """Fails on a console error, a request to another server, or a traceback in the server's log."""
    opened, logged = Tab(browser, site), len(site.log())
    try:
        yield opened
    finally:
        opened.close()
    assert not opened.problems
    assert "Traceback" not in site.log()[logged:], site.log()[logged:]


@pytest.fixture
def visitor(browser, site):
    """A tab that is not signed in."""
    with checked_tab(browser, site) as opened:
        yield opened
    site.model.script = play_role


@pytest.fixture
def tab(visitor):
    return visitor.sign_in()
