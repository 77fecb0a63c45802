"""The brokers that need a sign-in and echo no client id: Schwab, E*TRADE and Robinhood."""

import os
import stat
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from importlib import import_module
from types import SimpleNamespace
from typing import Literal
from zoneinfo import ZoneInfo

import pytest

from glassdesk.brokers import etrade, schwab
from glassdesk.brokers.tokens import TokenFile
from glassdesk.core.brokerage import BrokerError, LoginExpired, NotConfigured, NotSent, Ticket
from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.core.secrets import MASK, redact
from tests.support.brokers.etrade import signature
from tests.support.brokers.exchange import Exchange, Response
from tests.support.brokers.grants import sign_in


def at(*names):
    return pytest.mark.parametrize("venue", names, indirect=True)


everywhere = at("schwab", "etrade", "robinhood")


@pytest.fixture
def venue(request, tmp_path):
    name, folder, exchange = request.param, tmp_path / "tokens", Exchange()
    adapter = import_module(f"glassdesk.brokers.{name}")
    with import_module(f"tests.support.brokers.{name}").StandIn(exchange) as server:
        sign_in(adapter, server.settings, folder, server.consent)
        yield SimpleNamespace(
            name=name,
            adapter=adapter,
            server=server,
            exchange=exchange,
            folder=folder,
            file=TokenFile(folder, name),
            connect=lambda **more: adapter.connect({**server.settings, **more}.get, folder),
        )


def ticket():
    return Ticket("a" * 20, "BRK.B", "buy", Decimal(4), Decimal("501.239"), datetime.now(UTC))


def twin(exchange):
    return exchange.submit(None, "BRK.B", "buy", 4, "501.23")


def lapse(venue, field):
    venue.file.save(venue.file.read().model_copy(update={field: datetime.now(UTC)}))


def assert_in_doubt(call):
    with pytest.raises(BrokerError) as caught:
        call()
    assert not isinstance(caught.value, NotSent)


@contextmanager
def answering(server, wanted, response):
    """Requests that `wanted` picks get this response; yields those requests."""
    usual, seen = server.answer, []

    def answer(request):
        if not wanted(request):
            return usual(request)
        seen.append(request)
        return response

    server.answer = answer
    yield seen
    server.answer = usual


@everywhere
def test_tokens_are_private_and_masked(venue):
    lapse(venue, "renew_at")
    assert venue.connect().account().equity == 100000
    tokens = venue.file.read()
    assert redact(f"{tokens.access} {tokens.refresh}") == f"{MASK} {MASK}"
    assert tokens.access not in repr(tokens)
    if os.name == "posix":
        assert stat.S_IMODE(venue.folder.stat().st_mode) == 0o700
        assert {stat.S_IMODE(path.stat().st_mode) for path in venue.folder.iterdir()} == {0o600}


@at("schwab")
def test_a_failed_write_keeps_the_old_tokens(venue, monkeypatch):
    before = venue.file.read()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(NotSent, match="No space"):
        lapse(venue, "renew_at")
    assert venue.file.read() == before
    assert not list(venue.folder.glob(".schwab-*"))


@everywhere
@pytest.mark.parametrize("trouble", ["expired", "damaged", "another host"])
def test_without_a_good_sign_in_nothing_leaves(venue, trouble):
    if trouble == "expired":
        lapse(venue, "login_expires")
    elif trouble == "damaged":
        venue.file.path.write_bytes(b'{"access": "\xff')
    else:
        venue.file.save(venue.file.read().model_copy(update={"host": "https://other.invalid"}))
    venue.server.requests.clear()
    with pytest.raises(LoginExpired, match=f"glassdesk broker login {venue.name}"):
        venue.connect().place(ticket())
    assert venue.server.requests == []


@everywhere
def test_a_refused_token_is_renewed_for_the_next_order_and_never_for_this_one(venue):
    broker = venue.connect()
    venue.exchange.fail("place", "expired")
    with pytest.raises(LoginExpired):
        broker.place(ticket())
    assert (len(venue.exchange.received), venue.exchange.orders) == (1, {})
    if venue.name == "etrade":
        venue.server.asleep = True
    else:
        venue.server.grants.access.clear()
    assert broker.place(ticket()).broker_id == "1001"
    assert len(venue.exchange.received) == 2


@at("schwab", "robinhood")
def test_a_failed_renewal_sends_no_order(venue):
    broker = venue.connect()
    lapse(venue, "renew_at")
    with answering(venue.server, lambda r: "token" in r.path, None) as seen:
        with pytest.raises(NotSent, match="could not be renewed"):
            broker.place(ticket())
        assert len(seen) == 1
    venue.server.grants.refresh.clear()
    with pytest.raises(LoginExpired, match="broker login"):
        broker.place(ticket())
    assert venue.exchange.received == []


@at("robinhood")
def test_processes_spend_a_single_use_refresh_token_once(venue):
    lapse(venue, "renew_at")
    script = (
        "import sys, pathlib; from glassdesk.brokers.robinhood_login import RobinhoodLogin\n"
        "login = RobinhoodLogin({'ROBINHOOD_BASE_URL': sys.argv[1]}.get, pathlib.Path(sys.argv[2]))"
        "\nprint(flush=True); input(); print(login.access_token())"
    )
    command = [sys.executable, "-c", script, venue.server.url, str(venue.folder)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    children = [subprocess.Popen(command, **pipes) for _ in range(2)]
    for child in children:
        child.stdout.readline()
    for child in children:
        print(file=child.stdin, flush=True)
    tokens = {child.communicate(timeout=60)[0].strip() for child in children}
    assert tokens == {venue.file.read().access}
    assert venue.server.grants.renewals == 1


@at("schwab")
def test_schwab_lasts_seven_days_however_often_it_is_renewed(venue):
    expires = schwab.login_expires(venue.folder)
    assert abs(expires - datetime.now(UTC) - timedelta(days=7)) < timedelta(minutes=1)
    lapse(venue, "renew_at")
    venue.connect().account()
    assert (venue.server.grants.renewals, schwab.login_expires(venue.folder)) == (1, expires)


@at("etrade")
def test_etrade_lasts_until_midnight_in_new_york(venue):
    expires = etrade.login_expires(venue.folder)
    assert expires.astimezone(ZoneInfo("America/New_York")).time() == time()
    assert timedelta(0) < expires - datetime.now(UTC) <= timedelta(hours=25)


@everywhere
def test_a_mistaken_sign_in_keeps_the_old_one(venue):
    before = venue.file.read()
    for typed in ("", "WRONG", "http://[", "https://127.0.0.1/?error=access_denied"):
        with pytest.raises(GlassdeskError):
            sign_in(venue.adapter, venue.server.settings, venue.folder, lambda _, t=typed: t)
    assert venue.file.read() == before


@at("schwab", "robinhood")
def test_an_address_from_another_sign_in_is_refused(venue):
    def stale(page):
        return venue.server.consent(page) + "x"

    with pytest.raises(InvalidRequest, match="another sign-in"):
        sign_in(venue.adapter, venue.server.settings, venue.folder, stale)


def test_the_stand_in_signs_as_rfc_5849_does():
    params = {
        "file": "vacation.jpg",
        "size": "original",
        "oauth_consumer_key": "dpf43f3p2l4k3l03",
        "oauth_token": "nnch734d00sl2jdk",
        "oauth_signature_method": "HMAC-SHA1",
        "oauth_timestamp": "137131202",
        "oauth_nonce": "chapoH",
    }
    url = "http://photos.example.net/photos"
    signed = signature("GET", url, params, "kd94hf93k423kf44", "pfkkdhi9sl3r4s00")
    assert signed == "MdpQcU8iPSUjWoN/UDMsK2sui9I="


@at("etrade")
def test_a_wrong_secret_fails_the_signature(venue):
    with pytest.raises(LoginExpired):
        venue.connect(ETRADE_CONSUMER_SECRET="another-secret").account()


@at("etrade")
def test_etrade_stays_in_its_sandbox(venue):
    assert venue.connect().sandbox
    assert not venue.connect(ETRADE_SANDBOX="false").sandbox
    for mistake in ({"ETRADE_SANDBOX": "flase"}, {"ETRADE_BASE_URL": "https://api.etrade.com"}):
        with pytest.raises(NotConfigured, match="ETRADE_SANDBOX"):
            venue.connect(**mistake)


@at("schwab", "robinhood")
def test_asking_for_a_sandbox_that_does_not_exist_refuses(venue):
    with pytest.raises(NotConfigured, match="every order is real"):
        venue.connect(**{f"{venue.name.upper()}_SANDBOX": "true"})


@everywhere
def test_one_of_several_accounts_must_be_chosen(venue):
    venue.server.accounts.append("33334444")
    setting = f"{venue.name.upper()}_ACCOUNT_ID"
    for chosen in ({}, {setting: "90"}):  # closed, not Agentic, or not there
        with pytest.raises(NotConfigured, match=setting):
            venue.connect(**chosen).place(ticket())
    assert venue.exchange.received == []
    assert venue.connect(**{setting: "33334444"}).account().account_id == "33334444"


@everywhere
def test_a_lost_order_is_recognised_only_beyond_doubt(venue):
    broker, lost = venue.connect(), ticket()
    twin(venue.exchange).placed_at -= timedelta(hours=1)
    assert broker.look_up(lost, None) is None
    ours = twin(venue.exchange)
    venue.exchange.submit(None, "BRK.B", "sell", 4, "501.23")
    venue.exchange.submit(None, "BRK.B", "buy", 4, "501.22")
    assert broker.look_up(lost, None).broker_id == str(ours.id)  # on the second page
    other = twin(venue.exchange)
    assert_in_doubt(lambda: broker.look_up(lost, None))
    assert broker.look_up(lost, None, [str(other.id)]).broker_id == str(ours.id)
    ours.placed_at -= timedelta(minutes=2)  # someone else's, or a clock is wrong
    assert_in_doubt(lambda: broker.look_up(lost, None, [str(other.id)]))


@at("schwab")
def test_schwab_may_accept_an_order_without_naming_it(venue):
    broker, order = venue.connect(), ticket()
    venue.server.gives_location = False
    assert_in_doubt(lambda: broker.place(order))
    assert broker.look_up(order, None).filled_amount == 4


@at("schwab", "etrade")
def test_a_listing_that_was_cut_off_proves_nothing(venue):
    endless = {"OrdersResponse": {"Order": [], "marker": "more"}}
    cut_off = Response(200, [{}] * 3000 if venue.name == "schwab" else endless)
    with (
        answering(venue.server, lambda r: "/orders" in r.path, cut_off),
        pytest.raises(BrokerError, match="incomplete"),
    ):
        venue.connect().look_up(ticket(), None)


@at("etrade")
def test_a_lost_preview_is_no_order_and_a_duplicate_is_no_refusal(venue):
    broker = venue.connect()
    with answering(venue.server, lambda r: "preview" in r.path, None), pytest.raises(NotSent):
        broker.place(ticket())
    assert venue.exchange.received == []
    broker.place(ticket())
    assert_in_doubt(lambda: broker.place(ticket()))


@at("robinhood")
def test_an_echoed_ref_id_tells_twins_apart(venue):
    broker, order = venue.connect(), ticket()
    venue.server.echoes_ref_id = True
    broker.place(replace(order, client_id="b" * 20))
    ours = broker.place(order)
    assert broker.look_up(order, None).broker_id == ours.broker_id


@at("robinhood")
def test_robinhood_follows_no_redirect_with_an_order(venue):
    moved = Response(307, None, {"Location": f"{venue.server.url}/mcp/trading"})
    with answering(venue.server, lambda r: b"place_equity_order" in r.body, moved) as seen:
        assert_in_doubt(lambda: venue.connect().place(ticket()))
    assert len(seen) == 1


@at("robinhood")
def test_changed_tools_stop_trading_but_not_reading(venue):
    def changed(symbol: str, quantity: float, time_in_force: Literal["gtc"], consent: str):
        raise AssertionError

    venue.server.mcp.remove_tool("place_equity_order")
    venue.server.mcp.add_tool(changed, name="place_equity_order")
    broker = venue.connect()
    with pytest.raises(NotSent) as caught:
        broker.place(ticket())
    for fault in ("requires consent", "no ref_id", "kind of quantity", "kind of time_in_force"):
        assert fault in caught.value.message
    assert venue.exchange.received == []
    assert broker.account().blocked == caught.value.message


@at("robinhood")
def test_no_order_is_placed_that_could_not_be_cancelled(venue):
    venue.server.mcp.remove_tool("cancel_equity_order")
    with pytest.raises(NotSent, match="cancel_equity_order is not offered"):
        venue.connect().place(ticket())
    assert venue.exchange.received == []


@at("robinhood")
def test_robinhood_may_speak_the_older_protocol(venue):
    broker, order = venue.connect(), ticket()
    with answering(venue.server, lambda r: b"server/discover" in r.body, Response(400)):
        assert broker.look_up(order, broker.place(order).broker_id).filled_amount == 4
    assert any(b'"initialize"' in request.body for request in venue.server.requests)
    assert len(venue.exchange.received) == 1
