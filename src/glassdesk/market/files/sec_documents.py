"""Filed documents: a 10-K or a Form 4. Neither says on which day it was filed."""

import re
from contextlib import suppress
from datetime import date, timedelta

from sqlalchemy import Connection, func, select

from glassdesk.core.symbols import try_symbol
from glassdesk.core.text import one_line
from glassdesk.market.files.naming import symbol_for
from glassdesk.market.files.reading import BadFile, Kind, Reading, UnknownKind
from glassdesk.sources.sec_annual import AnnualReport, parse_annual_report
from glassdesk.sources.sec_ownership import Form4, parse_form4
from glassdesk.store.market_tables import filings

_HEAD = 5000
_FORM_4 = re.compile(r"<(\w+:)?ownershipDocument\b")
_HTML = re.compile(r"<html\b", re.IGNORECASE)
_SEC_COVER = re.compile(r"dei:DocumentType|EXCHANGE(\s|&nbsp;|&#160;)+COMMISSION", re.IGNORECASE)
_DAY_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_]?(\d\d)[-_]?(\d\d)(?!\d)")
_SIGNING_TO_FILING = timedelta(days=4)  # signed on a Friday, filed after a long weekend
_SOONEST_REPORT = timedelta(days=14)  # after the year's end, by which names often go
_PARTS = {
    "description": "business description",
    "risk_factors": "risk factors",
    "products": "revenue by product",
    "segments": "revenue by segment",
    "regions": "revenue by region",
}


def holds_form4(text: str) -> bool:
    return text[:_HEAD].lstrip().startswith("<") and bool(_FORM_4.search(text, 0, _HEAD))


def holds_report(text: str) -> bool:
    markup = text[:_HEAD].lstrip().startswith("<") and _HTML.search(text, 0, _HEAD)
    return bool(markup and _SEC_COVER.search(text))


def read_form4(text: str, reading: Reading) -> None:
    form = parse_form4(text, "It")
    if form.form != "4":
        raise UnknownKind(
            f"It is a Form {one_line(form.form, 10)}. Only an original Form 4 is read, so that "
            "no trade counts twice."
        )
    reading.kind = Kind.FORM_4
    reading.filer, reading.ticker = (form.filer, form.name or None), try_symbol(form.ticker)

    def finish(connection: Connection) -> None:
        filed = _form4_filed(connection, form, reading)
        reading.batch.snapshots.append(form.snapshot(filed))

    reading.finish = finish


def _form4_filed(connection: Connection, form: Form4, reading: Reading) -> date:
    """Several insiders report one day's trades, so the last of their filings is the safe one."""
    signed = form.signed or form.last_trade
    listed = _listed(connection, form.filer, "4", form.period)
    if listed and listed >= max(signed, form.last_trade):
        reading.note(f"The filing index has it filed by {listed}. It counts from the day after.")
        return listed
    bound = max(signed, _two_business_days_after(form.last_trade))
    reading.note(
        f"It gives no filing date, so it counts from the day after {bound}: the later of its "
        "signature and its deadline, two business days after the trade."
    )
    return bound


def _two_business_days_after(day: date) -> date:
    import pandas
    from pandas.tseries.holiday import USFederalHolidayCalendar

    holidays = USFederalHolidayCalendar().holidays(day, day + timedelta(days=10))
    due: date = (day + pandas.offsets.CustomBusinessDay(2, holidays=list(holidays))).date()
    return due


def read_report(text: str, reading: Reading) -> None:
    report = parse_annual_report(text, "It")
    if report.form != "10-K":
        what = f"a {one_line(report.form, 10)}" if report.form else "a web page"
        raise UnknownKind(f"It is {what}. Of the SEC's pages, only an original 10-K is read.")
    if not report.payload:
        raise BadFile("Neither Item 1, Item 1A nor tagged revenue was found in this 10-K.")
    reading.kind = Kind.ANNUAL_REPORT
    if report.filer:
        reading.filer, reading.ticker = (report.filer, report.name), try_symbol(report.ticker)
    owner = report.filer or symbol_for(reading)
    if lacking := [words for name, words in _PARTS.items() if name not in report.payload]:
        reading.note(f"Not found in it: {', '.join(lacking)}.")

    def finish(connection: Connection) -> None:
        filed, why = _report_filed(connection, report, reading)
        reading.note(f"It counts from the day after {filed}, {why}.")
        reading.batch.snapshots.append(report.snapshot(owner, filed))

    reading.finish = finish


def _report_filed(
    connection: Connection, report: AnnualReport, reading: Reading
) -> tuple[date, str]:
    if listed := _listed(connection, report.filer, "10-K", report.period_end):
        return listed, "its date in the filing index"
    bounds = (report.signed, report.period_end and report.period_end + _SOONEST_REPORT)
    earliest = max(filter(None, bounds), default=None)
    named = _day_in_name(reading.name)
    if named and earliest and named >= earliest:
        return named, "the date in the file's name"
    if report.signed and report.signed == earliest:
        why = f"{_SIGNING_TO_FILING.days} days after it was signed, as it gives no filing date"
        return report.signed + _SIGNING_TO_FILING, why
    stated = reading.options.known_at and reading.options.known_at.today()
    if stated and stated >= (earliest or stated):
        return stated, "the date of --known-at"
    raise BadFile(
        f"{reading.name}: Nothing says when this 10-K was filed. Import the company's submissions "
        "JSON with it, or give a day after its year's end with --known-at. Nothing was stored.",
        {"flag": "--known-at"},
    )


def _day_in_name(name: str) -> date | None:
    days = []
    for parts in _DAY_IN_NAME.findall(name):
        with suppress(ValueError):
            days.append(date(*map(int, parts)))
    return max(days, default=None)


def _listed(
    connection: Connection, filer: str | None, form: str, period: date | None
) -> date | None:
    if filer is None or period is None:
        return None
    query = select(func.max(filings.c.filed)).filter_by(filer=filer, form=form, period_end=period)
    filed: date | None = connection.scalar(query)
    return filed
