"""A scripted model that can play all fifteen roles, and Apple's real files to play them on."""

import re

from glassdesk.market.files.importer import import_files
from glassdesk.research.roster import ROLE_NAMES, role
from glassdesk.store.database import Store
from tests.support.model_endpoint import prompt_text
from tests.support.shared import shared

APPLE_FILES = (
    "sec/companyfacts/AAPL.json.gz",
    "sec/submissions/AAPL.json",
    "prices/us-2024-2026/AAPL.csv",
    "prices/us-2024-2026/SPY.csv",
    "prices/corporate-actions/AAPL.splits.json",
    "prices/corporate-actions/AAPL.dividends.json",
    "responses/headlines/AAPL.jsonl",
    *(f"macro/{name}.csv" for name in ("FEDFUNDS", "CPIAUCSL", "UNRATE", "A191RL1Q225SBEA")),
    "macro/VIXCLS.csv",
)


def import_apple(home):
    store = Store(home / "glassdesk.db")
    import_files(store, [shared(f"data/{name}") for name in APPLE_FILES])
    store.close()


def role_of(body):
    prompt = prompt_text(body)
    return next(name for name in ROLE_NAMES if role(name).brief in prompt)


def price_in(body):
    return float(
        re.search(r"valuation\.price: \D+([\d,.]+)", prompt_text(body))[1].replace(",", "")
    )


def plan(body, **changes):
    """One object that is valid as either plan and as the decision."""
    price = price_in(body)
    return {
        "action": "buy",
        "confidence": 0.62,
        "summary": f"Said by {role_of(body)}.",
        "size": 0.03,
        "entry": price,
        "stop": round(price * 0.9, 2),
        "target": round(price * 1.2, 2),
        "reasons": ["The business earns well."],
        "risks": ["The trend could turn."],
        "conditions": [
            {"metric": "valuation.price", "comparison": "<", "level": round(price * 0.9, 2)}
        ],
    } | changes


def play_role(body):
    name = role_of(body)
    if role(name).output in ("report", "speech"):
        kind = "rebuttal" if "give your rebuttal" in prompt_text(body) else "opening"
        return f"Said by {name}, as its {kind}."
    return plan(body)


def script(**by_role):
    """`play_role`, but for the named roles. Their reply may be a function of the request."""

    def reply(body):
        chosen = by_role.get(role_of(body), play_role)
        return chosen(body) if callable(chosen) else chosen

    return reply


def prompts_by_role(endpoint):
    """Each role's last prompt."""
    return {role_of(body): prompt_text(body) for body in endpoint.requests}


def depth(timings):
    """The longest chain of calls in which each started after the one before had ended."""
    chains = []
    for start, end in sorted(timings):
        chains.append((end, 1 + max((n for ended, n in chains if ended <= start), default=0)))
    return max(n for _, n in chains)
