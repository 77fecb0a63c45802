import http.client
import re

import httpx
import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from glassdesk.api.body_limit import MAX_BODY_BYTES, MAX_UPLOAD_BYTES
from glassdesk.web.kit.navigation import PLACES
from tests.support.serving import bearer

PAGE = {"Accept": "text/html"}
SOCKETS = ("/ws", "/_nicegui_ws/socket.io/?EIO=4&transport=websocket")
UPLOAD = "/_nicegui/client/00000000-0000/upload/1"


@pytest.fixture
def stranger(site):
    with httpx.Client(base_url=site.url, trust_env=False, verify=False, timeout=60) as client:
        yield client


def socket_to(site, path, **headers):
    url = site.url.replace("http", "ws") + path
    return connect(url, additional_headers=headers, proxy=None, open_timeout=60)


def cookie_of(client):
    return "; ".join(f"{name}={value}" for name, value in client.cookies.items())


def test_a_visitor_signs_in_lands_where_they_were_going_and_signs_out(visitor, site):
    page = visitor.page
    page.goto("/approvals")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert "NIMBREL" not in page.content()

    page.get_by_label("Operator token").fill("not-the-token")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not the operator's token")
    visitor.forgive("401")

    page.get_by_label("Operator token").fill(site.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("article", name="Buy 20 NIMBREL")).to_be_visible()
    assert site.token not in visitor.settled().content()
    assert "session" not in page.evaluate("document.cookie")

    page.get_by_role("button", name="Preferences").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert visitor.context.request.get("/api/portfolio").status == 401


def test_a_stranger_gets_no_page_socket_upload_or_file(stranger, site):
    for place in PLACES:
        assert stranger.get(place.path, headers=PAGE).headers["location"].startswith("/sign-in")
    sheet = re.search(r"/styles-\w+\.css", site.http.get("/").text)[0]
    assert site.http.get(sheet).status_code == 200
    for path in ("/", sheet, "/_nicegui_ws/socket.io/?EIO=4&transport=polling", "/api/runs"):
        assert stranger.get(path).status_code == 401
    for method, path in (("POST", UPLOAD), ("GET", "/sign-out"), ("PUT", "/sign-in")):
        assert stranger.request(method, path).status_code == 401
    for path in SOCKETS:
        with pytest.raises(InvalidStatus, match="403"), socket_to(site, path):
            pass
        with socket_to(site, path, **bearer(site.token)) as socket:
            assert socket.recv(60)


def test_the_printed_link_gives_a_cookie_that_other_sites_cannot_use(stranger, site):
    answer = stranger.get(site.link)
    assert answer.headers["location"] == "/"
    assert site.token not in answer.headers["set-cookie"]
    assert stranger.get("/api/portfolio").status_code == 200

    other_port = {"Origin": "http://127.0.0.1:1"}
    assert stranger.get("/api/portfolio", headers=other_port).status_code == 403
    as_a_script = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}
    assert stranger.get("/api/portfolio", headers=as_a_script).status_code == 401
    for path in SOCKETS:
        with (
            pytest.raises(InvalidStatus, match="403"),
            socket_to(site, path, Cookie=cookie_of(stranger), **other_port),
        ):
            pass


def test_signing_out_ends_the_cookie_and_its_open_sockets(stranger, site):
    stranger.get(site.link)
    cookie = {"Cookie": cookie_of(stranger)}
    with socket_to(site, SOCKETS[1], **cookie) as socket:
        socket.recv(60)
        stranger.post("/sign-out")
        socket.send("40")
        with pytest.raises(ConnectionClosed, match="1008"):
            socket.recv(60)
    assert stranger.get("/api/portfolio", headers=cookie).status_code == 401


@pytest.mark.parametrize("wanted", ["//a.example", "https://a.example", "/\\a.example", "/\t/a"])
def test_signing_in_leads_to_no_other_site(stranger, site, wanted):
    answer = stranger.post("/sign-in", data={"token": site.token, "next": wanted})
    assert answer.headers["location"] == "/"


def test_only_uploads_may_be_large(site):
    large = b" " * (MAX_BODY_BYTES + 1)
    assert site.http.post(UPLOAD, content=large).status_code == 404  # let in; it names no field
    assert site.http.post("/api/approve-trade", content=large).status_code == 413
    assert site.http.post(UPLOAD, content=iter([large])).status_code == 413

    connection = http.client.HTTPConnection(site.url.removeprefix("http://"), timeout=60)
    too_long = {"Content-Length": str(MAX_UPLOAD_BYTES + 1)}
    connection.request("POST", UPLOAD, headers=bearer(site.token) | too_long)
    assert connection.getresponse().status == 413
    connection.close()


def test_unknown_addresses_get_a_page_or_json(site):
    assert site.http.get("/api/nothing").json()["error"]["code"] == "not_found"
    assert site.http.get("/api/approve-trade").status_code == 405
    missing = site.http.get("/nothing", headers=PAGE)
    assert (missing.status_code, "There is no page" in missing.text) == (404, True)
