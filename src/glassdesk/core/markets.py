"""The markets that glassdesk knows, and what is fixed about each."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class Market:
    code: str
    timezone: str
    currency: str
    calendar: str | None  # an exchange_calendars code; None trades on every day
    opens: time
    closes: time
    benchmarks: tuple[str, ...] = ()  # in order of preference
    lunch: tuple[time, time] | None = None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def at(self, day: date, wall_time: time = time.min) -> datetime:
        return datetime.combine(day, wall_time, self.zone)

    def day_after(self, day: date) -> datetime:
        """When something filed on `day`, at no stated time, counts as known."""
        return self.at(day + timedelta(days=1))

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()


US = Market("us", "America/New_York", "USD", "XNYS", time(9, 30), time(16), ("SPY", "^GSPC", "QQQ"))
CN = Market(
    "cn",
    "Asia/Shanghai",
    "CNY",
    "XSHG",
    time(9, 30),
    time(15),
    ("000300.SH", "000016.SH"),
    (time(11, 30), time(13)),
)
HK = Market(
    "hk", "Asia/Hong_Kong", "HKD", "XHKG", time(9, 30), time(16), ("^HSI",), (time(12), time(13))
)
CRYPTO = Market("crypto", "UTC", "USD", None, time.min, time.max, ("BTC-USD", "BTC-USDT"))
# Hours unknown: the whole bar counts as known late in the UTC day, after any exchange has closed.
OTHER = Market("other", "UTC", "", None, time(23), time.max)
SHARES_A_LOT = 100  # on the mainland, whose vendors count volume in lots

# The macro series and the VIX are American, and say little about these.
OWN_ECONOMY = (CN, HK)

MARKETS = {market.code: market for market in (US, CN, HK, CRYPTO, OTHER)}
