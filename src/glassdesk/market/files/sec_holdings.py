"""A 13F information table. It names no ticker, manager or date, only issuers and CUSIPs."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from glassdesk.core.names import name_key
from glassdesk.core.records import FUND_POSITION, Snapshot
from glassdesk.market.directory import Directory, Entry
from glassdesk.market.files.reading import BadFile, Kind, Reading
from glassdesk.sources.sec_ownership import Position, digest, parse_13f

_TABLE = re.compile(r"<(\w+:)?informationTable\b")
_STATE_MARK = re.compile(r"( (NEW|DEL))+$", re.IGNORECASE)
_COMMON = re.compile(r"\b(COM|COMMON|SHS|ORD|CAP STK|AD[RS]|CL|CLASS)\b", re.IGNORECASE)
_NOT_COMMON = re.compile(
    r"\b(PFD|PREF\w*|DEP|WTS?|W EXP|WARRANTS?|RTS?|RIGHTS?|UNITS?|NOTES?|ETF|ETN)\b", re.IGNORECASE
)
_CLASS = re.compile(r"\b(?:CL|CLASS|SER)\.? ([A-Z])\b", re.IGNORECASE)
_ABBREVIATIONS = dict(
    pair.split("=")
    for pair in """AMER=AMERICA BK=BANK ELEC=ELECTRIC FINL=FINANCIAL GRP=GROUP HLDGS=HOLDINGS
    INDS=INDUSTRIES INSTRS=INSTRUMENTS INTL=INTERNATIONAL LABS=LABORATORIES MACHS=MACHINES
    MATLS=MATERIALS MGMT=MANAGEMENT MTR=MOTOR MTRS=MOTORS NATL=NATIONAL PAC=PACIFIC PETE=PETROLEUM
    PPTYS=PROPERTIES PWR=POWER SVCS=SERVICES SYS=SYSTEMS WHSL=WHOLESALE""".split()
)


def holds_table(text: str) -> bool:
    return text[:2000].lstrip().startswith("<") and bool(_TABLE.search(text, 0, 2000))


def read_table(text: str, reading: Reading) -> None:
    reading.kind = Kind.FUND_HOLDINGS
    held = parse_13f(text, "It")
    if reading.options.known_at is None:
        raise BadFile(
            "A 13F table carries no date. Give the day on which it was filed with --known-at.",
            {"flag": "--known-at"},
        )
    known_at = reading.options.known_at.now()
    unit = "thousands of dollars" if held.in_thousands else "dollars"
    reading.note(f"Its values are read as {unit}, going by the share prices that they imply.")
    for issuer in held.other_rows:
        reading.skip("an option or debt", issuer)
    reading.finish = lambda connection: _match(connection, held.positions, known_at, reading)


def _match(
    connection: Connection, positions: Sequence[Position], known_at: datetime, reading: Reading
) -> None:
    directory = Directory(connection, lambda _: known_at)
    symbols = {}
    for position in positions:
        listed = directory.named(_name_keys(position.issuer))
        symbols[position] = _symbol(position, [entry for entry in listed if entry.filer])
    uses = Counter(symbols.values())
    kind, total = f"{FUND_POSITION}:{digest(positions)}", sum(one.value for one in positions)
    for position, symbol in symbols.items():
        if symbol is None or uses[symbol] > 1:
            reading.skip("no sure match to a listed share", f"{position.issuer} {position.title}")
            continue
        payload = {
            "security": f"{position.issuer} {position.title}",
            "shares": position.shares,
            "value": position.value,
            "portfolio_weight": round(position.value / total, 4) if total > 0 else None,
        }
        reading.batch.snapshots.append(Snapshot(symbol, kind, known_at, payload))
    if not reading.batch.snapshots:
        raise BadFile(
            f"{reading.name}: None of its issuers is listed in the store. Import the SEC's "
            "company_tickers.json with it. Nothing was stored."
        )


def _name_keys(issuer: str) -> set[str]:
    written = _STATE_MARK.sub("", issuer).upper()
    in_full = " ".join(_ABBREVIATIONS.get(word, word) for word in written.split())
    return {name_key(written), name_key(in_full)}


def _symbol(position: Position, listed: Sequence[Entry]) -> str | None:
    """The name must be one filer's, and the class must leave no doubt."""
    common = _COMMON.search(position.title) and not _NOT_COMMON.search(position.title)
    if not common or len({entry.filer for entry in listed}) != 1:
        return None
    symbols = list(dict.fromkeys(entry.symbol for entry in sorted(listed, key=lambda e: e.rank)))
    share_class = _CLASS.search(position.title)
    if share_class is None:
        return symbols[0]  # the SEC lists the common stock before preferred shares and notes
    letter = share_class[1].upper()
    named = [symbol for symbol in symbols if symbol.endswith((f".{letter}", f"-{letter}"))]
    sole = symbols if len(symbols) == 1 and symbols[0].isalpha() and letter == "A" else []
    return next(iter(named or sole), None)
