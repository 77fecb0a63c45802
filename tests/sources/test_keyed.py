"""Every source with a key, through the same failures."""

import pytest

from glassdesk.core.errors import MarketDataError
from glassdesk.core.sourcing import Need
from glassdesk.sources.alpaca import Alpaca
from glassdesk.sources.alphavantage import AlphaVantage
from glassdesk.sources.failures import NeedsSetting
from glassdesk.sources.finnhub import Finnhub
from glassdesk.sources.network import Network
from glassdesk.sources.newsapi import NewsApi
from glassdesk.sources.reddit import Reddit
from glassdesk.sources.web_search import Jina, Tavily
from glassdesk.sources.x import X
from tests.support import keyed_vendors as replies
from tests.support.keyed_vendors import KEY, asking
from tests.support.vendors import QUICK, Answer

# The source, a need, its path, its first key's setting, and its way of saying "nothing".
CASES = [
    (Alpaca, Need.PRICES, replies.ALPACA_BARS, "ALPACA_API_KEY", {"bars": {}}),
    (Alpaca, Need.QUOTE, replies.ALPACA_TRADE, "ALPACA_API_KEY", {"trades": {}}),
    (AlphaVantage, Need.PRICES, "/query", "ALPHAVANTAGE_API_KEY", {}),
    (AlphaVantage, Need.NEWS, "/query", "ALPHAVANTAGE_API_KEY", {"items": "0", "feed": []}),
    (Finnhub, Need.NEWS, replies.FINNHUB_NEWS, "FINNHUB_API_KEY", []),
    (Finnhub, Need.SOCIAL, replies.FINNHUB_SOCIAL, "FINNHUB_API_KEY", {"data": []}),
    (NewsApi, Need.NEWS, "/v2/everything", "NEWSAPI_KEY", replies.newsapi()),
    (Tavily, Need.SEARCH, "/search", "TAVILY_API_KEY", {"results": []}),
    (Jina, Need.SEARCH, "/", "JINA_API_KEY", {"code": 200, "data": []}),
    (Reddit, Need.SOCIAL, replies.REDDIT_SEARCH, "REDDIT_CLIENT_ID", replies.reddit([])),
    (X, Need.SOCIAL, replies.X_SEARCH, "X_BEARER_TOKEN", {"meta": {"result_count": 0}}),
]
NETWORK = Network()


@pytest.mark.parametrize(("source", "need", "path", "setting", "nothing"), CASES)
def test_each_failure_has_a_reason_and_none_shows_the_key(
    vendors, source, need, path, setting, nothing
):
    vendors.answer(replies.REDDIT_TOKEN, replies.GRANT)

    def reason(answer, key=KEY, kind=MarketDataError):
        vendors.answer(path, answer)
        keys = [key] * (2 if source in (Alpaca, Reddit) else 1)
        with pytest.raises(kind) as raised:
            source(NETWORK, vendors.url, *keys, QUICK).fetch(asking(need))
        assert KEY[:10] not in raised.value.message
        return raised.value.message

    assert f"needs {setting}" in reason(nothing, None, NeedsSetting)
    assert "characters that no key has" in reason(nothing, "密钥\nX: y", NeedsSetting)
    assert vendors.calls == []
    assert f"refused {setting}" in reason(Answer({"error": KEY}, 401), kind=NeedsSetting)
    assert "HTTP 403: No plan for [redacted]" in reason(
        Answer({"error": f"No plan for {KEY}"}, 403)
    )
    assert "HTTP 400" in reason(Answer({"detail": {"error": "." * 185 + KEY}}, 400))
    assert "limiting requests" in reason(Answer(status=429))
    assert "other than JSON" in reason(b"<html>")
    assert " has no " in reason(nothing).replace("found no", "has no")
    for changed in ({"renamed": [1]}, "text", [1]):
        assert "does not have the shape" in reason(changed)


def test_a_redirect_does_not_carry_a_key_on(vendors):
    vendors.answer("/v2/everything", Answer(status=302, headers=(("Location", "/elsewhere"),)))
    with pytest.raises(MarketDataError, match="HTTP 302"):
        NewsApi(NETWORK, vendors.url, KEY, QUICK).fetch(asking(Need.NEWS))
    assert vendors.calls_to("/elsewhere") == []
