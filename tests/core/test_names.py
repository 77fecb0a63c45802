import pytest

from glassdesk.core.names import name_key


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("Apple Inc.", "apple"),
        ("AMAZON COM INC", "amazon"),
        ("Amazon.com, Inc.", "amazon"),
        ("COSTCO WHOLESALE CORP /NEW", "costco wholesale"),
        ("WELLS FARGO & COMPANY/MN", "wells fargo"),
        ("The Procter & Gamble Company", "procter and gamble"),
        ("McDonald’s Corp", "mcdonalds"),
        ("U.S. Bancorp", "us bancorp"),
        ("Nestlé S.A.", "nestle"),
        ("NOVO NORDISK A S", "novo nordisk"),
        ("Novo Nordisk A/S", "novo nordisk"),
        ("CRH PUBLIC LTD CO", "crh"),
        ("SEA Ltd", "sea"),
        ("贵州茅台酒股份有限公司", "贵州茅台酒"),
        ("Limited", "limited"),
        ("…", ""),
    ],
)
def test_a_name_is_reduced_to_what_people_type(name, key):
    assert name_key(name) == key
