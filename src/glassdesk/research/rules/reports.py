"""The seven analysts' reports, by rule."""

from collections.abc import Callable

from glassdesk.core.markets import OWN_ECONOMY
from glassdesk.research.rules import company_reports
from glassdesk.research.rules.pen import Pen
from glassdesk.research.rules.scorecard import AREAS
from glassdesk.research.wording.plans import bullets, paragraphs

MOST_QUOTED = 5


def overview(pen: Pen) -> str:
    say, instrument = pen.say, pen.dossier.instrument
    identity = say(
        "rules.identity_listed" if instrument.exchange else "rules.identity",
        company=instrument.label,
        exchange=say.table("exchange").get(instrument.exchange or "", instrument.exchange),
        currency=say.table("currency").get(instrument.currency or "", instrument.currency or "?"),
    )
    industry = [say("rules.industry", industry=text) for text in _texts(pen, "profile.industry")]
    absent = [name for name in ("profile.description", "profile.filing") if not _texts(pen, name)]
    return paragraphs(
        say.sentences(identity, *industry, company_reports.description(pen)),
        pen.figures("valuation.market_cap", "financials.revenue_ttm", "profile.employees"),
        _section(pen, "filings", company_reports.filings(pen)),
        _named(pen, "rules.not_known", absent),
    )


def market(pen: Pen) -> str:
    levels = ("close", "sma_50", "sma_200", "high_20d", "low_20d", "high_52w", "low_52w")
    figures = pen.figures(
        *(f"technicals.{name}" for name in (*levels, "adx_14", "atr_14")),
        "volatility.historical_volatility",
        "volatility.beta",
    )
    return paragraphs(_scored(pen, "trend"), _section(pen, "key_figures", figures))


def sentiment(pen: Pen) -> str:
    tones = ("positive", "negative", "neutral")
    counts = pen.figures(*(f"sentiment.{tone}_headlines" for tone in tones))
    social = pen.figures("sentiment.social_sample_size", "sentiment.mentions_sample_size")
    return paragraphs(_scored(pen, "mood"), counts, social or pen.say("rules.no_social"))


def news(pen: Pen) -> str:
    headlines = bullets(
        f"{item.period_end}: {item.value} [{item.id}]"
        for item in pen.dossier.select(["news.headline"])[:MOST_QUOTED]
        if item.value
    )
    abroad = pen.dossier.instrument.market in OWN_ECONOMY
    revised = any("revised" in (item.note or "") for item in pen.dossier.select(["macro"]))
    return paragraphs(
        _section(pen, "headlines", headlines) or pen.say("rules.no_headlines"),
        pen.say("rules.us_background") if abroad else _scored(pen, "economy"),
        _section(pen, "key_figures", pen.figures("macro.interest_rate", "macro.unemployment")),
        pen.say("rules.revised") if revised else None,
    )


def fundamentals(pen: Pen) -> str:
    filed = pen.dossier.select(["financials"])
    if filed and all(item.value is None for item in filed):
        return pen.say("notice.no_evidence", reasons=pen.say.reason(filed[0].reason or ""))
    sums = ("revenue_ttm", "net_income_ttm", "eps_ttm", "free_cash_flow_ttm")
    figures = pen.figures(
        *(f"financials.{name}" for name in (*sums, "gross_margin", "cash", "total_debt")),
        *(f"valuation.{name}" for name in ("market_cap", "ps", "pb")),
    )
    return paragraphs(
        _scored(pen, "business"), _scored(pen, "value"), _section(pen, "key_figures", figures)
    )


def shareholders(pen: Pen) -> str:
    levels = ("institutional_ownership", "top_ten_ownership", "holder_count", "holder_count_change")
    return paragraphs(
        _scored(pen, "ownership"),
        pen.figures(*(f"shareholders.{name}" for name in levels)),
        company_reports.holders(pen),
        company_reports.insider_trading(pen),
        company_reports.fund_positions(pen),
    )


def products(pen: Pen) -> str:
    return paragraphs(
        _scored(pen, "products"),
        company_reports.revenue_lines(pen),
        company_reports.named_risks(pen),
    )


REPORTS: dict[str, Callable[[Pen], str]] = {
    "company_overview_analyst": overview,
    "market_analyst": market,
    "sentiment_analyst": sentiment,
    "news_analyst": news,
    "fundamentals_analyst": fundamentals,
    "shareholder_analyst": shareholders,
    "product_analyst": products,
}


def _scored(pen: Pen, name: str) -> str:
    signals = next(area.signals for area in AREAS if area.name == name)
    absent = [signal.metric for signal in signals if not pen.dossier.metric(signal.metric)]
    missing = _named(pen, "rules.missing", absent)
    if name not in pen.card.areas:
        return missing or ""
    points = bullets(pen.points(pen.card.areas[name].readings))
    return paragraphs(pen.area_reading(name), points, missing)


def _named(pen: Pen, phrase: str, metrics: list[str]) -> str | None:
    names = pen.say.listing([pen.say.metric(metric) for metric in metrics])
    return pen.say(phrase, names=names) if metrics else None


def _section(pen: Pen, title: str, body: str) -> str | None:
    return paragraphs(pen.say(f"rules.{title}"), body) if body else None


def _texts(pen: Pen, name: str) -> list[str]:
    return [f"{item.value} [{item.id}]" for item in pen.dossier.select([name]) if item.value]
