from datetime import date

from glassdesk.core.markets import US
from glassdesk.core.records import HOLDERS, PROFILE, Filing, Listing, Snapshot
from glassdesk.market.baskets.company import profile
from glassdesk.market.baskets.products import products
from glassdesk.market.baskets.shareholders import shareholders
from tests.support.signals import view_of

LATER = US.at(date(2025, 7, 1))


def test_a_profile_fetched_later_is_not_shown_and_the_listing_gives_the_industry(store):
    view = view_of(
        store,
        listings=[Listing("ABC", "Abc Inc.", industry="Computers")],
        snapshots=[Snapshot("ABC", PROFILE, LATER, {"sector": "Tech", "industry": "Phones"})],
    )
    then, now = profile(view, "ABC"), profile(view_of(store, "2025-07-02"), "ABC")
    assert (then["sector"].value, then["industry"].value) == (None, "Computers")
    assert "Today's" in then["industry"].note
    assert (now["sector"].value, now["industry"].value) == ("Tech", "Phones")
    assert now["employees"].reason == "test gives no employees."


def test_filings_are_put_in_words(store):
    filings = [
        Filing("ABC", "1", "10-Q", date(2025, 5, 2)),
        Filing("ABC", "2", "8-K", date(2025, 5, 9), items="2.02,4.01,6.99,9.01"),
        Filing("ABC", "3", "4", date(2025, 5, 20)),
        Filing("ABC", "4", "8-K", date(2025, 6, 2), items="1.03"),
    ]
    listed = profile(view_of(store, filings=filings), "ABC")["recent_filings"].value
    assert [filing["description"] for filing in listed] == [
        "Current report: results announced; auditor changed; item 6.99",
        "Quarterly report",
    ]


def test_holders_and_products_are_missing_until_stored(store):
    view = view_of(store, snapshots=[Snapshot("ABC", HOLDERS, LATER, {"insider_ownership": 0.1})])
    for fact in (shareholders(view, "ABC") | products(view, "ABC")).values():
        assert "ABC as of 2025-06-02" in fact.reason or "No Form 4" in fact.reason
    assert shareholders(view_of(store, "2025-07-02"), "ABC")["insider_ownership"].value == 0.1
