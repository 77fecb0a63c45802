"""The check is tested on strings with a made-up resolver. Fetches go to our own server only."""

import gzip

import httpx
import pytest

from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.sources.public_web import Target, check_url, fetch_public
from tests.support.vendors import Answer, dead_url

PUBLIC, PUBLIC_6 = "93.184.215.14", "2606:2800:21f:cb07::1"
NOT_PUBLIC = (
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.9 224.0.0.1 "
    "255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 "
    "64:ff9b::a00:1 2002:a00:1::1 2001::1"
).split()


def resolving_to(*addresses):
    return lambda host: addresses


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_refused_however_it_is_reached(address):
    literal = f"[{address}]" if ":" in address else address
    for url, found in ((f"http://{literal}/", PUBLIC), ("https://a.example/", address)):
        with pytest.raises(InvalidRequest, match="not on the public web"):
            check_url(url, resolving_to(PUBLIC, found))


@pytest.mark.parametrize(
    "url",
    [
        *"file:///a ftp://a.example/ //a.example a.example http:// http://[bad/".split(),
        *"http://localhost/ http://LOCALHOST./ http://a.localhost/ http://a.internal/".split(),
        *"http://printer/ http://2130706433/ http://127.1/ http://0x7f.0.0.0x1/".split(),
        *"http://0177.0.0.1/ http://u:p@a.example/ http://a.example:0/".split(),
        *("http://a.example:99999/", "http://a.example/\r\nX: y", "http://a.example/" + "a" * 2000),
    ],
    ids=lambda url: url[:30],
)
def test_what_is_no_public_web_address(url):
    with pytest.raises(InvalidRequest, match="was not fetched"):
        check_url(url, resolving_to(PUBLIC))


def test_a_public_host_is_pinned_to_one_checked_address():
    assert (
        check_url("HTTPS://Bücher.example:8443/", resolving_to(PUBLIC_6, PUBLIC)).address == PUBLIC
    )
    assert check_url(f"http://[{PUBLIC_6}]/", resolving_to()).address == PUBLIC_6
    with pytest.raises(MarketDataError, match="was not found"):
        check_url("http://a.example/", resolving_to())


def our_server(text):
    """Lets one invented name stand for the loopback server. Any other URL gets the real check."""
    url = httpx.URL(text)
    if url.host == "feed.example":
        return Target(url, "127.0.0.1")
    return check_url(text, resolving_to())


def fetch(server, path="/a", **limits):
    return fetch_public(server.replace("127.0.0.1", "feed.example") + path, our_server, **limits)


def to(location):
    return Answer(status=302, headers=(("Location", location), ("Set-Cookie", "a=b")))


def test_the_checked_address_is_the_one_connected_to(vendors):
    vendors.answer("/a", to("b"))
    vendors.answer("/b", Answer(gzip.compress(b"hello"), headers=(("Content-Encoding", "gzip"),)))
    assert fetch(vendors.url) == b"hello"
    assert vendors.calls[1].headers["Host"].startswith("feed.example:")
    assert "Cookie" not in vendors.calls[1].headers


def test_each_redirect_is_checked(vendors):
    vendors.answer("/a", to(f"{vendors.url}/private"))
    with pytest.raises(InvalidRequest, match="not on the public web"):
        fetch(vendors.url)
    assert [call.path for call in vendors.calls] == ["/a"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (to("/a"), "redirects more than 5"),
        (b"x" * 1001, "over 1,000 bytes"),
        (Answer(gzip.compress(b"x" * 99_999), headers=(("Content-Encoding", "gzip"),)), "1,000"),
        (Answer(status=404), "HTTP 404"),
        (Answer(None), "could not be read"),
    ],
    ids=("loop", "large", "large unpacked", "missing", "hung up"),
)
def test_limits_and_failures(vendors, answer, reason):
    vendors.answer("/a", answer)
    with pytest.raises(MarketDataError, match=reason):
        fetch(vendors.url, max_bytes=1000)


def test_a_silent_server_is_given_up():
    with dead_url(silent=True) as url, pytest.raises(MarketDataError, match=r"over 0\.2 seconds"):
        fetch(url, seconds=0.2)
