import pytest
from playwright.sync_api import expect

from tests.support.vendors import Vendors

KEY = "sk-typed-on-the-page-0123"


@pytest.fixture
def env_file(tab, site):
    """Afterwards the server is as the other tests expect it."""
    yield (path := site.folder / "home" / ".env")
    path.unlink(missing_ok=True)
    tab.page.get_by_role("button", name="Reload from files").click()
    expect(tab.page.get_by_text("The settings were read again.")).to_be_visible()


def test_a_saved_setting_applies_at_once_and_its_key_never_comes_back(tab, env_file):
    def listen(socket):
        socket.on("framereceived", lambda frame: received.append(str(frame)))

    def deepseek():
        group = page.get_by_role("group", name="DeepSeek")
        group.get_by_role("heading", name="DeepSeek").click()
        return group

    received = []
    tab.page.on("websocket", listen)
    env_file.write_text("# mine\n", encoding="utf-8")
    page = tab.open("/settings")
    expect(page.get_by_role("region", name="Model")).to_contain_text("Set in the environment")
    with Vendors() as vendors:
        vendors.answer("/models", {"data": []})
        group = deepseek()
        group.get_by_label("DEEPSEEK_BASE_URL").fill(vendors.url)
        group.get_by_label("DEEPSEEK_API_KEY").fill(KEY)
        group.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Saved, and in use.")).to_be_visible()
        expect(group.get_by_placeholder("Saved. Type to replace it")).to_have_value("")
        group.get_by_role("button", name="Test the connection").click()
        expect(group).to_contain_text("It works")
    sent = [{name.lower(): v for name, v in call.headers.items()} for call in vendors.calls]
    assert [headers["authorization"] for headers in sent] == [f"Bearer {KEY}"]

    group.get_by_label("DEEPSEEK_BASE_URL").fill(vendors.url.replace("127.0.0.1", "localhost"))
    group.get_by_label("DEEPSEEK_BASE_URL").press("Enter")
    expect(group.get_by_role("alert")).to_contain_text("would send DEEPSEEK_API_KEY to another")
    group.get_by_label("DEEPSEEK_BASE_URL").fill(f"{vendors.url}/v1")
    group.get_by_role("button", name="Save").click()
    expect(group.get_by_role("button", name="Save")).to_be_hidden()
    assert env_file.read_text(encoding="utf-8").splitlines() == [
        "# mine",
        f"DEEPSEEK_API_KEY={KEY}",
        f"DEEPSEEK_BASE_URL={vendors.url}/v1",
    ]
    everything = "".join([*received, tab.site.http.get("/settings").text])
    assert f"{vendors.url}/v1" in everything
    assert KEY not in everything


def test_home_still_opens_and_names_a_setting_that_cannot_be_read(tab, env_file):
    env_file.write_text("RISK_PROFILE=wild\n", encoding="utf-8")
    tab.open("/settings").get_by_role("button", name="Reload from files").click()
    expect(tab.page.get_by_text("The settings were read again.")).to_be_visible()
    page = tab.open("/")
    expect(page.get_by_label("Company or question")).to_be_visible()
    expect(page.get_by_role("region", name="Not set up yet")).to_contain_text("RISK_PROFILE")
    tab.open("/settings")


def test_an_upload_says_what_was_read_and_can_be_corrected(tab):
    page = tab.open("/settings?section=import")
    rows = b"observation_date,UPLOADED\n01/02/2024,3.7\n01/03/2024,3.9\n"
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").press("Enter")
    chooser.value.set_files({"name": "rates.csv", "mimeType": "text/csv", "buffer": rows})
    expect(page.locator(".gd-settings-file")).to_contain_text("rates.csv")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("main").get_by_role("alert")).to_contain_text(
        "“Dates: Day, month, year”"
    )
    page.get_by_role("combobox", name="Dates").click()
    page.get_by_role("option", name="Day, month, year").click()
    page.get_by_role("button", name="Import", exact=True).click()
    report = page.get_by_role("region", name="rates.csv")
    for said in ("macro series", "UPLOADED", "2024-02-01", "2024-03-01", "observations: 2"):
        expect(report).to_contain_text(said)


def test_every_section_opens_and_none_shows_the_operator_token(site):
    for section in ("research", "data", "tools", "watchlist", "brokers", "trading", "system"):
        answer = site.http.get("/settings", params={"section": section})
        assert (answer.status_code, "gd-settings-nav" in answer.text) == (200, True), section
        assert site.token not in answer.text
