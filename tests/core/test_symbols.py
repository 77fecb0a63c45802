import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.core.errors import InvalidRequest
from glassdesk.core.symbols import canonical_symbol, currency_of, market_of, try_symbol


@pytest.mark.parametrize(
    ("spellings", "symbol", "market", "currency"),
    [
        ("aapl|$AAPL|NASDAQ:AAPL|aapl.us|US.AAPL| ＡＡＰＬ ", "AAPL", "us", "USD"),
        ("brk-b|BRK/B|BRK B", "BRK.B", "us", "USD"),
        ("BAC-PL|BAC.PRL", "BAC.PRL", "us", "USD"),
        ("MKC-V|MKC/V", "MKC-V", "us", "USD"),
        ("600519|600519.SS|sh600519|SH.600519|600519.XSHG", "600519.SH", "cn", "CNY"),
        ("000001|sz000001", "000001.SZ", "cn", "CNY"),
        ("000001.SS", "000001.SH", "cn", "CNY"),
        ("920002", "920002.BJ", "cn", "CNY"),
        ("00700|0700|700.hk|HK.00700", "0700.HK", "hk", "HKD"),
        ("btc/usdt", "BTC-USDT", "crypto", "USDT"),
        ("^gspc", "^GSPC", "us", "USD"),
        ("mc.pa", "MC.PA", "other", ""),
        ("abc.v", "ABC.V", "other", ""),
        ("7203.t", "7203.T", "other", ""),
        ("005930.ks", "005930.KS", "other", ""),
    ],
)
def test_one_spelling_for_each_symbol(spellings, symbol, market, currency):
    assert {canonical_symbol(text) for text in spellings.split("|")} == {symbol}
    assert (market_of(symbol).code, currency_of(symbol)) == (market, currency)


@pytest.mark.parametrize(
    "text", ["", "Apple Inc.", "../x", "A;B", "苹果", "A" * 200, "700", "0000"]
)
def test_what_is_no_symbol(text):
    with pytest.raises(InvalidRequest, match="is not a symbol"):
        canonical_symbol(text)


@given(st.from_regex(r"[$^]?[A-Z0-9]{1,6}([./ :-][A-Z]{1,3})?", fullmatch=True))
def test_the_canonical_spelling_is_stable(text):
    symbol = try_symbol(text)
    assert symbol is None or try_symbol(symbol) == symbol


def test_a_cashtag_of_another_market_is_that_market_s_symbol():
    assert (try_symbol("$sh600519"), try_symbol("$HK9988")) == ("600519.SH", "9988.HK")
