"""Which symbols made up the NASDAQ-100 at the clock."""

from datetime import date
from typing import NamedTuple

from glassdesk.core.records import NASDAQ_100
from glassdesk.market.view import MarketView

NASDAQ_100_FUND = "QQQ"  # the benchmark that can be bought
SHIPPED_AS_OF = date(2026, 6, 22)
SHIPPED = tuple(
    """
    AAPL ABNB ADBE ADI ADP ADSK AEP ALAB ALNY AMAT AMD AMGN AMZN APP ARM ASML AVGO AXON BKNG BKR
    CCEP CDNS CEG CMCSA COST CPRT CRWD CRWV CSCO CSX CTAS DASH DDOG DXCM EA EXC FANG FAST FER
    FTNT GEHC GILD GOOG GOOGL HON IDXX INTC INTU ISRG KDP KHC KLAC LIN LITE LRCX MAR MCHP MDLZ
    MELI META MNST MPWR MRVL MSFT MSTR MU NBIS NFLX NVDA NXPI ODFL ORLY PANW PAYX PCAR PDD PEP
    PLTR PYPL QCOM REGN RKLB ROP ROST SBUX SHOP SNDK SNPS STX TER TMUS TRI TSLA TTWO TXN VRTX
    WBD WDAY WDC WMT XEL
    """.split()
)
_HOW = "Import dated membership with `glassdesk data import`."


class Membership(NamedTuple):
    symbols: tuple[str, ...]
    warning: str | None = None  # why the list may differ from the index of that day


def nasdaq100(view: MarketView) -> Membership:
    """The newest imported list known at the clock; without one, the list shipped here."""
    today, known = view.clock.today(), view.index_list(NASDAQ_100)
    if known and known.since.year == today.year:
        return Membership(known.members)
    if known and not known.since < SHIPPED_AS_OF <= today:
        return Membership(known.members, _outdated(known.since))
    if today >= SHIPPED_AS_OF:
        return Membership(SHIPPED, _outdated(SHIPPED_AS_OF))
    return Membership(
        SHIPPED,
        f"Survivorship bias: the only NASDAQ-100 list known is that of {SHIPPED_AS_OF}. It leaves "
        f"out companies that dropped out before then, and includes later winners. {_HOW}",
    )


def _outdated(since: date) -> str:
    return f"The NASDAQ-100 list is that of {since}, and lacks any later change. {_HOW}"
