"""Compares the word list's scores with Alpha Vantage's for the same articles.

python -m benchmarks.headline_tone NEWS_SENTIMENT.json
"""

import json
import sys
from collections import Counter
from pathlib import Path
from statistics import correlation

from glassdesk.market.tone import NEUTRAL_BAND, tone


def label(score: float) -> int:
    return (score >= NEUTRAL_BAND) - (score <= -NEUTRAL_BAND)


def main(path: Path) -> None:
    feed = json.loads(path.read_text(encoding="utf-8"))["feed"]
    ours = [tone(article["title"]) for article in feed]
    theirs = [float(article["overall_sentiment_score"]) for article in feed]
    pairs = [(label(one), label(other)) for one, other in zip(ours, theirs, strict=True)]
    commonest = Counter(other for _, other in pairs).most_common(1)[0][1]
    print(f"articles: {len(feed)}")
    print(f"same label: {sum(one == other for one, other in pairs)}")
    print(f"same label by always giving their commonest: {commonest}")
    print(f"opposite labels: {sum(one * other < 0 for one, other in pairs)}")
    print(f"correlation: {correlation(ours, theirs):.2f}")


if __name__ == "__main__":
    from tests.support.shared import shared

    recorded = "data/responses/alphavantage/news_sentiment.json"
    main(Path(sys.argv[1]) if sys.argv[1:] else shared(recorded))
