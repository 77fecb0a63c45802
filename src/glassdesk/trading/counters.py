"""How busy an account has been, in constant space however many orders it has placed."""

from dataclasses import dataclass, field
from datetime import date, datetime

WINDOW_SECONDS = 60


@dataclass
class Counters:
    calls: dict[int, int] = field(default_factory=dict)  # by second of real time
    day: date | None = None  # of the market's clock
    orders_that_day: int = 0

    def calls_in_window(self, now: datetime) -> int:
        second = int(now.timestamp())
        self.calls = {s: n for s, n in self.calls.items() if abs(second - s) <= WINDOW_SECONDS}
        return sum(self.calls.values())

    def seconds_to_wait(self, now: datetime) -> int:
        return min(self.calls, default=0) + WINDOW_SECONDS + 1 - int(now.timestamp())

    def count_call(self, now: datetime) -> None:
        second = int(now.timestamp())
        self.calls[second] = self.calls.get(second, 0) + 1

    def orders_on(self, day: date) -> int:
        return self.orders_that_day if self.day == day else 0

    def count_order(self, day: date) -> None:
        self.day, self.orders_that_day = day, self.orders_on(day) + 1
