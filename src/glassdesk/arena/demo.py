"""The demo's contest: two rule-based desks and the baselines, in the fictional market."""

from pathlib import Path

from glassdesk.arena.config import Config, parse_config


def demo_config(home: Path) -> Config:
    rules = {"basemodel": "rules", "max_symbols": 6, "review_every": 15, "position_size": 0.3}
    return parse_config(
        {
            "date_range": {"init_date": "2025-11-28", "end_date": "2025-12-31"},
            "symbols": ["QUILLON", "VERDANTH", "BRAMBLO", "ZEPHYRIX", "OSTRAVEL", "MIRELLO"],
            "models": [
                {"signature": "rules-desk", **rules},
                {"signature": "rules-chartist", "roles": ["market_analyst"], **rules},
            ],
            "log_config": {"log_path": str(home / "arena")},
        }
    )
