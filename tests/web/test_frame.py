import re

from playwright.sync_api import expect

from glassdesk.web.kit.navigation import PLACES


def test_every_page_has_the_mode_the_label_and_the_halt_switch(site):
    for place in PLACES:
        answer = site.http.get(place.path, follow_redirects=True)
        assert answer.status_code == 200, place.path
        for shown in ('"Paper"', '"Fictional market"', '"Halt trading"'):
            assert shown in answer.text, (place.path, shown)


def test_the_halt_switch_stops_an_agent_until_it_is_lifted(tab, site):
    page = tab.open("/approvals")
    switch = page.get_by_role("switch", name="Halt trading")
    approve = page.get_by_role("article", name="Buy 20 NIMBREL").get_by_role("button").last
    switch.dblclick()
    expect(switch).to_be_checked()
    expect(approve).to_be_disabled()
    expect(page.get_by_role("alert")).to_contain_text("Trading is halted")
    refused = site.tool("place_market_order", symbol="HALVORA", side="buy", amount=1)
    assert refused["error"]["code"] == "trading_halted"

    switch.click()
    page.get_by_role("button", name="Lift the halt").click()
    expect(switch).not_to_be_checked()
    expect(approve).to_be_enabled()
    assert site.http.get("/api/health").json()["data"]["halted"] is False


def test_at_phone_width_the_keyboard_alone_reaches_a_page(tab):
    tab.page.set_viewport_size({"width": 390, "height": 844})
    page = tab.open("/approvals")
    pages = page.get_by_role("navigation", name="Pages")
    expect(pages).to_be_hidden()
    assert not tab.overflows()

    for key in ("Tab", "Tab", "Enter"):  # past the skip link, to the menu
        page.keyboard.press(key)
    expect(pages.get_by_role("link")).to_have_count(1 + 12)
    page.keyboard.press("Escape")
    expect(pages).to_be_hidden()
    for key in ("Enter", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="What should the desk look into?")).to_be_visible()


def channels(locator, name="color"):
    colour = locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)
    return [int(each) for each in re.findall(r"\d+", colour)[:3]]


def test_language_theme_and_the_colour_of_a_rise_follow_the_browsers_choice(tab):
    page = tab.open("/")
    red, green, _ = channels(page.locator(".gd-stat .gd-up").first)
    assert green > red
    assert min(channels(page.locator("body"), "backgroundColor")) > 200

    tab.prefer(theme="dark", up="red")
    page.get_by_role("button", name="Preferences").click()
    page.get_by_role("button", name="中文").click()
    expect(page.get_by_role("heading", name="想研究什么？")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    red, green, _ = channels(page.locator(".gd-stat .gd-up").first)
    assert red > green
    assert max(channels(page.locator("body"), "backgroundColor")) < 50


def test_an_image_from_another_server_is_never_asked_for(tab, site):
    page = tab.open("/approvals")
    blocked = page.evaluate(
        """url => new Promise(done => {
            document.addEventListener('securitypolicyviolation', e => done(e.violatedDirective));
            Object.assign(new Image(), {src: url, onerror: () => setTimeout(done, 1000)});
        })""",
        f"{site.model.url}/pixel.png",
    )
    assert blocked == "img-src"
    tab.forgive("pixel.png")
