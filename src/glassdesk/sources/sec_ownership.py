"""Insiders' trades from Form 4, and a manager's positions from a 13F information table."""

import hashlib
import json
import re
from collections import defaultdict
from datetime import date
from statistics import median
from typing import Any, NamedTuple

from glassdesk.core.markets import US
from glassdesk.core.records import INSIDER_FILING, Snapshot
from glassdesk.core.text import one_line
from glassdesk.sources.sec_markup import Element, field, parse_xml, text_of
from glassdesk.sources.shapes import expecting, finite

MOST_LINES = 200  # the form itself allows thirty
_KINDS = {
    "P": "purchase",
    "S": "sale",
    "A": "grant",
    "F": "tax",
    "G": "gift",
    **dict.fromkeys("MXOC", "exercise"),
}
_POSTS = {"isDirector": "Director", "isOfficer": "Officer", "isTenPercentOwner": "Large owner"}
_YES = ("1", "true")
_PLAN = re.compile(r"10b5[-‐–]?1", re.IGNORECASE)
_NO_PLAN = re.compile(r"\bnot\b[^.]{0,60}10b5", re.IGNORECASE)
_TO_COVER_TAX = re.compile(
    r"sell.to.cover|(cover|satisfy|pay)\b[^.]{0,80}(tax withholding|withholding (tax|obligation))",
    re.IGNORECASE,
)


class Form4(NamedTuple):
    form: str  # "4", or another ownership form: "3", "5", "4/A"
    filer: str  # the issuer
    name: str
    ticker: str
    period: date
    signed: date | None
    last_trade: date
    payload: dict[str, Any]  # insider, role, trades: [{date, kind, shares, value}]

    def snapshot(self, filed: date) -> Snapshot:
        kind = f"{INSIDER_FILING}:{digest([str(self.period), self.payload])}"
        return Snapshot(self.filer, kind, US.day_after(filed), self.payload)


class Position(NamedTuple):
    cusip: str
    issuer: str
    title: str  # of the share class
    shares: float
    value: float  # in dollars


class Holdings(NamedTuple):
    positions: list[Position]
    in_thousands: bool  # as the table gave its values
    other_rows: list[str]  # the issuers of options and debt


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def parse_form4(text: str, source: str) -> Form4:
    """Only the table of shares is read: an exercise shows in the table of derivatives again."""
    root = parse_xml(text, source)
    with expecting("a Form 4", source):
        period = _day(field(root, "periodOfReport"))
        notes = {note.get("id"): text_of(note) for note in root.iter("{*}footnote")}
        under_plan = field(root, "aff10b5One").lower() in _YES
        lines = list(root.iter("{*}nonDerivativeTransaction"))[:MOST_LINES]
        trades = _by_day_and_kind([_trade(line, notes, under_plan) for line in lines])
        signed = [_day(text_of(day)) for day in root.iter("{*}signatureDate")]
        owner = field(root, "reportingOwner/reportingOwnerId/rptOwnerName")
        return Form4(
            field(root, "documentType"),
            str(int(field(root, "issuer/issuerCik"))),
            field(root, "issuer/issuerName"),
            field(root, "issuer/issuerTradingSymbol"),
            period,
            max(signed, default=None),
            max([period, *(_day(trade["date"]) for trade in trades)]),
            {"insider": one_line(owner, 100), "role": _role(root), "trades": trades},
        )


def _role(root: Element) -> str:
    relation = "reportingOwner/reportingOwnerRelationship"
    posts = [post for tag, post in _POSTS.items() if field(root, f"{relation}/{tag}") in _YES]
    return one_line(field(root, f"{relation}/officerTitle") or ", ".join(posts) or "Insider", 80)


def _trade(line: Element, notes: dict[str, str], under_plan: bool) -> dict[str, Any]:
    kind = _KINDS.get(field(line, "transactionCoding/transactionCode"), "other")
    said = " ".join(notes.get(mark.get("id"), "") for mark in line.iter("{*}footnoteId"))
    if kind == "sale" and _TO_COVER_TAX.search(said):
        kind = "tax"
    elif kind == "sale" and (under_plan or _PLAN.search(said)) and not _NO_PLAN.search(said):
        kind = "planned_sale"
    shares = finite(field(line, "transactionAmounts/transactionShares/value"))
    price = finite(field(line, "transactionAmounts/transactionPricePerShare/value") or 0)
    day = _day(field(line, "transactionDate/value"))
    return {"date": str(day), "kind": kind, "shares": shares, "value": finite(shares * price)}


def _by_day_and_kind(trades: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One order is reported as a line for each band of prices."""
    groups = defaultdict(list)
    for trade in trades:
        groups[trade["date"], trade["kind"]].append(trade)
    return [
        {
            "date": day,
            "kind": kind,
            "shares": sum(line["shares"] for line in lines),
            "value": round(sum(values), 2) if all(values := [x["value"] for x in lines]) else None,
        }
        for (day, kind), lines in groups.items()
    ]


def _day(text: str) -> date:
    day = date.fromisoformat(text[:10])  # some add a zone: 2024-03-01-05:00
    if not 1990 <= day.year <= 2200:
        raise ValueError(f"{day} is not a date of a filing")
    return day


def parse_13f(text: str, source: str) -> Holdings:
    """Rows of one security are added up: a manager lists it once for each sub-manager."""
    rows = list(parse_xml(text, source).iter("{*}infoTable"))
    held: dict[str, Position] = {}
    other_rows = []
    with expecting("a 13F information table", source):
        for row in rows:
            if field(row, "putCall") or field(row, "shrsOrPrnAmt/sshPrnamtType") != "SH":
                other_rows.append(one_line(field(row, "nameOfIssuer"), 150))
                continue
            cusip = field(row, "cusip").upper()
            names = (one_line(field(row, tag), 150) for tag in ("nameOfIssuer", "titleOfClass"))
            so_far = held.get(cusip) or Position(cusip, next(names), next(names), 0, 0)
            held[cusip] = so_far._replace(
                shares=so_far.shares + finite(field(row, "shrsOrPrnAmt/sshPrnamt")),
                value=so_far.value + finite(field(row, "value")),
            )
        positions = [one for one in held.values() if one.shares > 0]
        if not positions:
            raise ValueError("it lists no shares")
    # The rule changed from thousands to dollars in 2023, but filers broke it on both sides.
    in_thousands = median(one.value / one.shares for one in positions) < 1
    scale = 1000 if in_thousands else 1
    in_dollars = [one._replace(value=one.value * scale) for one in positions]
    return Holdings(in_dollars, in_thousands, other_rows)
