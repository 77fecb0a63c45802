import lxml.html
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.reports.safe_html import safe_html
from tests.support.prose import ACTIVE, FRAGMENTS

TAGS = "div p h1 h2 h3 h4 h5 ul ol li table thead tbody tr th td blockquote pre code hr br"
ALLOWED = {*TAGS.split(), "strong", "em", "s", "span"}


def parsed(markdown):
    return lxml.html.fragment_fromstring(safe_html(markdown), create_parent="div")


def test_structure_is_kept():
    page = parsed("## T\n3. **a** [E1]\n   - b\n\n|x|y|\n|-|-:|\n|1<br>2|`<i>`|\n\n**结论：**买入")
    assert page.xpath("//ol[@start=3]/li/ul/li/text()") == ["b"]
    assert page.xpath("//strong/text()") == ["a", "结论："]
    assert page.xpath("//td[br]/text()") == ["1", "2"]
    assert page.xpath("//td[@class='right']/code/text()") == ["<i>"]
    assert page.xpath("//span[@class='citation']/text()") == ["[E1]"]


def test_html_images_and_links_are_shown_as_written():
    assert parsed(ACTIVE).text_content() == ACTIVE


def test_deep_nesting_keeps_its_words():
    assert "deep" in parsed("> - " * 20 + "*" * 3000 + "deep" + "*" * 3000).text_content()


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_no_text_makes_a_tag_or_an_attribute_of_its_own(markdown):
    for element in parsed(markdown).iter():
        assert element.tag in ALLOWED
        assert set(element.attrib) <= {"class", "start"}
