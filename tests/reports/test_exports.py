import io
import re
import shutil
import uuid
import zipfile
from base64 import b64decode
from random import Random

import docx
import lxml.html
import matplotlib
import pypdfium2
import pytest
from fontTools.ttLib import TTFont
from markdown_it import MarkdownIt
from matplotlib.font_manager import fontManager

from glassdesk.charts import fonts
from glassdesk.core.errors import GlassdeskError
from glassdesk.reports import document as d
from glassdesk.reports import embedded_font, first_page
from glassdesk.reports.analysis import document_of
from glassdesk.reports.export import render
from glassdesk.reports.pdf import to_pdf
from glassdesk.reports.prose import read_markdown
from glassdesk.reports.word import to_docx
from glassdesk.research.wording.reasons import in_language
from tests.support.cli import data_of
from tests.support.desk import plan, script
from tests.support.model_endpoint import ModelEndpoint
from tests.support.prose import ACTIVE, CHINESE, FRAGMENTS, REPORT, SPEECH
from tests.support.worlds import app_in

FORMATS = ("md", "html", "pdf", "docx")
SUMMARY = "Backlog is $77.7B. " + "The bull had the better of the debate. " * 40
# The figure check would put its marks between the digits' neighbours.
INERT = re.sub(r"\d", "n", ACTIVE)


@pytest.fixture(scope="module")
def played(apple_template, tmp_path_factory):
    """An English and a Chinese analysis of Apple, and the view on their clock."""
    home = shutil.copytree(apple_template, tmp_path_factory.mktemp("exports") / "home")
    english = script(
        fundamentals_analyst=REPORT,
        news_analyst=INERT,
        bull_researcher=SPEECH,
        risk_manager=lambda body: plan(body, summary=SUMMARY),
    )
    command = ("analyze", "AAPL", "--as-of", "2025-06-02")
    with ModelEndpoint(english) as model, pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLASSDESK_HOME", str(home))
        patch.setenv("OPENAI_BASE_URL", model.url)
        patch.setenv("MODEL_NAME", "scripted")
        runs = {"en": data_of(*command)}
        model.script = script(market_analyst=CHINESE)
        runs["zh"] = data_of(*command, "--lang", "zh", "--agents", "market,risk_manager")
        app = app_in(home)
        yield runs, app.view(runs["en"]["as_of"])
        app.store.close()


@pytest.fixture(scope="module")
def exported(played):
    runs, view = played
    return {name: render(runs["en"], name, view) for name in FORMATS}


@pytest.fixture
def said(played, monkeypatch):
    """The words of the first page and of the rest, for the English run with some changes."""
    runs, view = played
    monkeypatch.setattr(first_page, "price_chart", lambda *_, **__: b"")

    def words(**changes):
        document = document_of(runs["en"] | changes, view)
        return tuple(
            "".join(d.strings_in(part))
            for part in (document.first_page, [document.body, document.footer])
        )

    return words


@pytest.fixture
def no_system_fonts(monkeypatch):
    own = [face for face in fontManager.ttflist if matplotlib.get_data_path() in face.fname]
    monkeypatch.setattr(fontManager, "ttflist", own)
    fontManager._findfont_cached.cache_clear()
    yield
    fontManager._findfont_cached.cache_clear()


def page_of(name, content):
    html = MarkdownIt().enable("table").render(content.decode()) if name == "md" else content
    return lxml.html.fromstring(html)


def pdf_pages(content):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content)]


def text_in(name, content):
    """Without spaces, since each format breaks its lines elsewhere."""
    if name == "pdf":
        text = "".join(pdf_pages(content))
    elif name == "docx":
        file = docx.Document(io.BytesIO(content))
        text = "".join(file.element.xpath("//w:t/text()"))
        text += file.sections[0].footer.paragraphs[0].text
    else:
        text = page_of(name, content).text_content()
    return squeezed(text)


def squeezed(text):
    return re.sub(r"[\s\u200b]", "", text)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_client_is_told_what_is_missing_but_not_how_to_run_the_desk(played, said, lang):
    analysis = played[0]["en"]
    reason = next(i["reason"] for i in analysis["evidence"] if "OFFLINE" in (i["reason"] or ""))
    turns = [t | {"text": in_language(reason, lang), "figures": []} for t in analysis["transcript"]]
    _, body = said(lang=lang, transcript=turns)
    assert body.count(in_language(reason.partition(". ")[0] + ".", lang)) > len(turns) / 2
    assert not re.search("OFFLINE|glassdesk d", body)


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_has_every_part_in_order(exported, name):
    text, at = text_in(name, exported[name]), 0
    for part in (
        *("Research on Apple Inc. (AAPL)", "Buy", "$77.7B ⚠(unverified)", "$181.15"),
        *("Key figures", "$400.4B", "Best argument for", "Margins are still rising."),
        *("Said by bear_researcher", "Price below $181.15 (now $201.28)", "The business earns"),
        *("Analysts' reports", INERT, "Bull and bear debate", "Risk debate", "Figure check"),
        *("Sources", "10-Q filed 2025-05-02", "15 model calls", "financials.revenue_ttm"),
        *("EPS growth is negative", "not investment advice"),
    ):
        at = text.index(squeezed(part), at)
    assert "**" not in text
    assert "|--" not in text


def test_the_first_page_of_the_pdf_holds_the_whole_call_and_no_more(exported):
    first, second, *_ = pdf_pages(exported["pdf"])
    assert "Price below $181.15" in first
    assert "The decision" not in first
    assert squeezed(second).count(squeezed("better of the debate")) == 40
    page = pypdfium2.PdfDocument(exported["pdf"])[0]
    assert sum(isinstance(part, pypdfium2.PdfImage) for part in page.get_objects()) == 1
    assert not re.search(rb"/(URI|Launch|JavaScript)\b", exported["pdf"])


@pytest.mark.parametrize("name", ["md", "html"])
def test_a_page_has_the_models_structure_and_loads_nothing(exported, name):
    page = page_of(name, exported[name])
    assert page.xpath("//ol/li/ul/li[contains(., 'installed base')]")
    assert page.xpath("//td/strong[. = 'Dear']")
    assert len(page.xpath("//h1")) == 1
    assert not page.xpath("//script | //a | //link | //iframe | //@onerror")
    (source,) = page.xpath("//@src")
    assert b64decode(source.removeprefix("data:image/png;base64,")).startswith(b"\x89PNG")


def test_the_word_file_has_words_own_structure_and_no_outside_link(exported):
    file = docx.Document(io.BytesIO(exported["docx"]))
    by_text = {paragraph.text: paragraph for paragraph in file.paragraphs}
    assert by_text["Market analyst"].style.name == "Heading 3"
    assert by_text["The decision"].paragraph_format.page_break_before
    assert by_text["The installed base renews itself"]._p.xpath("w:pPr/w:numPr")
    assert any(table.cell(0, 0).text == "Measure" for table in file.tables)
    assert len(file.inline_shapes) == 1
    assert not any(link.is_external for link in file.part.package.iter_rels())


def test_the_chart_gets_the_levels_and_no_price_after_the_clock(played, monkeypatch):
    (runs, view), drawn = played, []
    monkeypatch.setattr(first_page, "price_chart", lambda *a, **k: drawn.append((a[0], k)))
    document_of(runs["en"], view)
    ((series, options),) = drawn
    assert (str(series.day(-1)), round(series.close[-1], 2)) == ("2025-06-02", 201.28)
    assert options["levels"] == {"entry": 201.28, "stop": 181.15, "target": 241.54}


@pytest.mark.usefixtures("no_system_fonts")
@pytest.mark.filterwarnings("error:Glyph .* missing")
def test_chinese_is_embedded_on_a_machine_without_fonts(played):
    runs, view = played
    pdf, word, html = (render(runs["zh"], name, view) for name in ("pdf", "docx", "html"))
    assert fonts.FONT_PACKAGE in fonts.chinese_face().fname
    assert "结论：公司盈利能力很强" in text_in("pdf", pdf)
    assert "近十二个月营收" in text_in("pdf", pdf)
    assert b"NotoSansCJKsc-Regular" in pdf or b"NotoSansCJKjp-Regular" in pdf

    archive = zipfile.ZipFile(io.BytesIO(word))
    key = uuid.UUID(re.search(r'fontKey="(.+?)"', archive.read("word/fontTable.xml").decode())[1])
    hidden = archive.read("word/fonts/regular.odttf")
    in_word = bytes(hidden[at] ^ key.bytes[15 - at % 16] for at in range(32)) + hidden[32:]
    in_page = b64decode(re.search(rb"font/ttf;base64,([^)]+)", html)[1])
    for font, text in ((in_word, text_in("docx", word)), (in_page, html.decode())):
        face = TTFont(io.BytesIO(font))
        glyphs = [face.getBestCmap()[ord(char)] for char in set(re.findall("[一-鿿]", text))]
        assert len(glyphs) > 200
        assert all(face["glyf"][name].numberOfContours > 0 for name in glyphs)


@pytest.mark.usefixtures("no_system_fonts")
def test_a_script_that_no_font_has_is_named_or_refused():
    def pdf(text):
        return to_pdf(d.Document("en", "T", [d.Paragraph(d.plain(text))], [], ""))

    assert "[U+0915]" in pdf_pages(pdf("word " * 30 + "क"))[0]
    with pytest.raises(GlassdeskError, match="No installed font"):
        pdf("कमल")


def test_any_markdown_can_be_laid_out():
    dice = Random(1)
    texts = ["".join(dice.choices(FRAGMENTS, k=25)) for _ in range(40)]
    wide = "|" + "|".join(f"c{n}" for n in range(70)) + "|\n" + "|-" * 70 + "|"
    texts += ["> - " * 20 + "deep", "-\n-", "#", "|a|\n|-|\n|" + "tall " * 1500 + "end|", wide]
    body = [block for text in texts for block in read_markdown(text, 4)]
    document = d.Document("en", "T", [], [d.Heading(2, d.plain("All")), *body], "")
    for name, write in (("pdf", to_pdf), ("docx", to_docx)):
        text = text_in(name, write(document))
        assert all(word in text for word in ("deep", "tallend", "c69"))


@pytest.mark.parametrize(
    ("status", "heading", "notice"),
    [
        ("failed", "Failed to decide", "This run failed"),
        ("cancelled", "Cancelled", "was cancelled"),
        ("stopped", "Not finished", "stopped early"),
        ("waiting", "Not finished", "still under way"),
    ],
)
def test_an_unfinished_run_gives_no_call(played, said, status, heading, notice):
    run = played[0]["en"]
    blank = dict.fromkeys(("action", "confidence", "size", "entry", "stop", "target"))
    first, rest = said(
        status=status,
        error={"message": "The cap was reached."},
        decision=run["decision"] | blank | {"status": "failed", "summary": "No decision yet."},
        transcript=run["transcript"][:2],
        pending_roles=["trader"],
    )
    assert heading in first
    assert notice in first
    assert not re.search("Buy|Hold|Sell|overturn", first)
    assert "Not reached: Trader" in rest
    assert "The cap was reached." in rest


def test_split_samples_give_no_verdict_but_keep_the_shown_ruling(played, said):
    each = {"model": "m", "status": "decided", "confidence": 0.6, "summary": "Up 12%."}
    samples = {
        "text": "split: buy in 1, sell in 1 of 2",
        "shown": 1,
        "each": [
            each | {"sample": 1, "action": "buy", "unverified": ["12%"]},
            each | {"sample": 2, "action": "sell", "unverified": []},
        ],
    }
    split = {"status": "abstained", "action": None, "summary": "The samples disagree."}
    first, rest = said(samples=samples, decision=played[0]["en"]["decision"] | split)
    assert all(words in first for words in ("No verdict", samples["text"], split["summary"]))
    assert all(words in rest for words in ("⚠ Unverified: 12%", "sample 1.", "Risk manager"))


def test_a_host_model_and_a_fictional_market_are_labelled(played, said):
    instrument = played[0]["en"]["instrument"] | {"fictional": True, "symbol": "NOPRICE"}
    first, rest = said(played_by_one_model=True, instrument=instrument)
    assert all(words in first for words in ("played by one model", "Fictional", "No price chart"))
    assert "not metered" in rest
    assert "model calls" not in rest
    assert rest.endswith("all of its data are invented.")


def test_without_a_debate_the_decisions_reason_and_risk_stand_in(played, said):
    turns = [turn for turn in played[0]["en"]["transcript"] if "researcher" not in turn["role"]]
    first, _ = said(transcript=turns)
    assert re.search("Main reason.*The business earns well.*Main risk.*The trend could", first)


def test_two_documents_do_not_share_a_font_name_unless_they_share_its_glyphs(monkeypatch):
    monkeypatch.setattr(embedded_font, "chinese_bold", lambda: None)
    buy, sell = (embedded_font.subset_for(d.Document("zh", word, [], [], "")) for word in "买卖")
    assert buy.name != sell.name
    assert TTFont(io.BytesIO(buy.faces["Regular"]))["name"].getBestFamilyName() == buy.name
