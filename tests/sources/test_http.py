import gzip
import logging
import threading
from dataclasses import replace
from datetime import timedelta
from email.utils import format_datetime

import pytest

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.secrets import register_secret
from glassdesk.sources.failures import NeedsSetting, Unreachable
from glassdesk.sources.http import Vendor
from glassdesk.sources.network import Network
from tests.support.vendors import QUICK, Answer, dead_url


def vendor(network=None, name="Acme", **limits):
    return Vendor(name, "ACME_BASE_URL", network or Network(), replace(QUICK, **limits))


@pytest.fixture
def sleeps(monkeypatch):
    asked = []
    monkeypatch.setattr("glassdesk.sources.http.time.sleep", asked.append)
    return asked


@pytest.mark.parametrize("fault", [Answer(status=429), Answer(status=503), Answer(None)])
def test_a_passing_fault_is_retried(vendors, fault):
    vendors.answer("/x", fault, fault, b"fine")
    assert vendor().get(f"{vendors.url}/x").content == b"fine"


def test_a_lasting_fault_ends_after_three_tries(vendors):
    vendors.answer("/x", Answer(status=500))
    with pytest.raises(MarketDataError, match=r"Acme is failing \(HTTP 500\)"):
        vendor().get(f"{vendors.url}/x")
    assert len(vendors.calls) == 3


def test_retry_after_is_obeyed(vendors, sleeps):
    vendors.answer("/x", Answer(status=429, headers=(("Retry-After", "3"),)), b"fine")
    vendor().get(f"{vendors.url}/x")
    assert max(sleeps) == 3


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_rests_the_vendor_instead_of_the_user(vendors, as_date):
    wait = format_datetime(utc_now() + timedelta(minutes=10)) if as_date else "600"
    vendors.answer("/x", Answer(status=429, headers=(("Retry-After", wait),)))
    acme = vendor()
    for path in ("/x", "/y"):
        with pytest.raises(MarketDataError, match="limiting requests"):
            acme.get(vendors.url + path)
    assert len(vendors.calls) == 1


def test_requests_take_turns(vendors, sleeps):
    acme = vendor(interval=100)
    for _ in range(3):
        acme.get(f"{vendors.url}/x")
    assert [round(seconds, -2) for seconds in sleeps] == [0, 100, 200]


def test_the_size_limit_counts_unpacked_bytes(vendors):
    packed = gzip.compress(b"0" * 100_000)
    vendors.answer("/x", Answer(packed, headers=(("Content-Encoding", "gzip"),)))
    with pytest.raises(MarketDataError, match="over 1,000 bytes"):
        vendor(max_bytes=1000).get(f"{vendors.url}/x")


def test_a_stalled_reply_times_out_once(vendors):
    release = threading.Event()
    vendors.answer("/x", lambda _: release.wait(10) and Answer(None))
    acme = vendor(read_timeout=0.1)
    for _ in range(2):
        with pytest.raises(Unreachable):
            acme.get(f"{vendors.url}/x")
    release.set()
    assert len(vendors.calls) <= 1


@pytest.mark.parametrize("silent", [False, True])
def test_an_unreachable_vendor_is_remembered_and_others_still_work(vendors, silent):
    network = Network(patience=(0.1, 5))
    with dead_url(silent=silent) as url, pytest.raises(Unreachable, match="Acme cannot be reached"):
        vendor(network).get(url)
    with pytest.raises(Unreachable):
        vendor(network).get(f"{vendors.url}/x")
    assert vendors.calls == []
    assert vendor(network, "Other").get(f"{vendors.url}/x").status_code == 404


@pytest.mark.parametrize(
    "url", ["localhost:80", "ftp://127.0.0.1", "http://", "http://[", "http://a:b"]
)
def test_a_bad_base_url_names_its_setting(url):
    with pytest.raises(NeedsSetting, match="ACME_BASE_URL"):
        vendor().get(url)


def test_keys_stay_out_of_the_log(vendors, caplog):
    register_secret("key-of-the-http-test")
    with caplog.at_level(logging.INFO, "httpx"):
        vendor().get(f"{vendors.url}/x", {"api_key": "key-of-the-http-test"})
    assert "api_key=[redacted]" in caplog.text


def test_a_bad_proxy_setting_is_named(vendors, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "gopher://127.0.0.1")
    with pytest.raises(NeedsSetting, match="ALL_PROXY"):
        vendor().get(vendors.url)
