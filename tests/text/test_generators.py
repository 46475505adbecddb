"""The markdown of pages that real generators made, judged by the text that Chromium shows.

Each page is converted twice: as it was served, and as Chromium holds it after its scripts ran.
The pages' sources are in tests/support/generators. `-k NAME` builds only the sites so named.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

from crawlyard.content.html import read_html
from crawlyard.content.markdown.conversion import Conversion
from crawlyard.content.markdown.convert import convert_html
from tests.support.debian import Unavailable
from tests.support.generators.reading import Reading, sentence, words
from tests.support.generators.sites import SITES
from tests.support.generators.visits import visit_pages

pytestmark = pytest.mark.outside

HTML = "text/html; charset=utf-8"
MAIN_CONTENT = Conversion(frozenset({"markdown"}))
LISTING = "def height(hour):\n    level = lookup(hour)\n\n    return level\n"
SECOND_LISTING = "for port in ports:\n    print(port)\n"


def on_pages(*names, having=None):
    """Runs a test on the pages with these names, or on all, of each site that has the feature."""
    cases = [
        pytest.param((name, page, form), id=f"{name}-{page}-{form}")
        for name, site in SITES.items()
        if having is None or having in site.features
        for page in site.pages
        if not names or page in names
        for form in ("served", "rendered")
    ]
    return pytest.mark.parametrize("case", cases)


@pytest.fixture(scope="module")
def visits():
    """Visits a site when it is first needed. A future remembers a failure as well as a result."""
    with ThreadPoolExecutor(1) as thread:
        yield cache(lambda name: thread.submit(visit_pages, SITES[name]))


@pytest.fixture
def visit(visits, case):
    name, page, _ = case
    try:
        return visits(name).result()[page]
    except Unavailable as reason:
        pytest.skip(str(reason))


@pytest.fixture
def html(visit, case):
    _, _, form = case
    return getattr(visit, form)


@pytest.fixture
def read(visit, html):
    markdown = convert_html(html, visit.url, HTML, MAIN_CONTENT).fields["markdown"]
    print(markdown)  # pytest shows it beside a failure.
    return Reading(markdown)


@on_pages()
def test_no_word_that_chromium_shows_is_lost(visit, read):
    lost = words(visit.shown) - words(read.text)
    assert visit.shown.strip()
    assert not lost


@on_pages()
def test_no_word_is_repeated(visit, read):
    source, written = words(visit.unfolded), words(read.text)
    assert not {word: written[word] for word in source if written[word] > source[word]}


@on_pages()
def test_navigation_footer_and_dialogs_are_left_out(visit, read):
    only_around = words(visit.around).keys() - words(visit.unfolded).keys()
    # A footer's date and time could by chance match a number in the content.
    kept = [it for it in words(read.text) if it in only_around and not it.isdigit()]
    assert only_around
    assert not kept


@on_pages()
def test_search_has_every_word_of_the_markdown(visit, html, read):
    written = words(" ".join([read.text, *read.formulas]))
    not_indexed = written.keys() - words(read_html(html, visit.url, HTML).text).keys()
    assert written
    assert not not_indexed


@on_pages("short")
def test_a_short_page_is_its_two_sentences(read):
    assert read.markdown.strip() == (
        "# Opening hours\n\nThe harbour office is closed on Monday. Ferries sail as usual."
    )


@on_pages("guide")
def test_headings_have_no_permalinks_and_no_edit_links(read):
    headings = read.texts("h1, h2")
    wanted = ["Tide guide", "Warnings", "Programs", "Formulas", "Ports"]
    assert [it for it in headings if it in wanted] == wanted, headings
    assert "edit" not in words(read.text)


@on_pages("guide")
def test_code_is_one_fenced_block_without_line_numbers(read):
    assert [it for it in read.fences if "port" not in it] == [LISTING]
    assert re.search("programs (levels py )?def height", sentence(read.text))
    assert "copy" not in words(read.text)


@on_pages("guide", having="second listing")
def test_line_numbers_within_the_lines_are_left_out(read):
    assert read.fences == [LISTING, SECOND_LISTING]


@on_pages("guide", having="admonitions")
def test_an_admonition_is_a_quote_that_begins_with_its_title(read):
    quotes = [[sentence(line) for line in it.splitlines()] for it in read.texts("blockquote")]
    assert ["mind the ebb", "boats ground quickly on the sandbar"] in quotes
    assert ["note", "charts age badly"] in quotes


@on_pages("guide")
def test_folded_text_follows_its_title(read):
    assert "why two tides the far ocean bulges as well" in sentence(read.text)


@on_pages("guide", having="tabs")
def test_each_tab_follows_its_label(read):
    assert "linux fetch the tarball windows launch the installer" in sentence(read.text)


@on_pages("guide")
def test_each_formula_is_written_once_as_tex(read):
    def without_grouping(tex):
        return re.sub(r"[\s{}]", "", tex)

    wanted = [r"\frac{1}{2}", r"h = 10^{3} + \sqrt{x}"]
    assert [*map(without_grouping, read.formulas)] == [*map(without_grouping, wanted)]
    around = "Neaps reach of the peak. The curve is simple: Nothing else matters."
    assert around in " ".join(read.text.split())


@on_pages("guide")
def test_a_table_keeps_its_rows(read):
    assert read.rows()[-3:] == [["Port", "Range"], ["Dover", "5.9"], ["Calais", "6.3"]]


@on_pages("guide", having="infobox")
def test_an_infobox_keeps_each_value_beside_its_name(read):
    assert "cause lunar gravity period twelve hours" in sentence(read.text)


@on_pages("guide", having="definitions")
def test_each_term_is_followed_by_its_definition(read):
    assert "slack water that stands still bore a wave running upriver" in sentence(read.text)


@on_pages("guide", having="tasks")
def test_tasks_say_whether_they_are_done(read):
    tasks = re.findall(r"^[-*+] \[([ x])\] +(.+)", read.markdown, re.M)
    assert tasks == [("x", "Paint the buoy"), (" ", "Mend the nets")]


@on_pages("api")
def test_a_signature_stays_on_one_line(read):
    lines = [" ".join(it.split()) for it in read.text.splitlines()]
    function = "tides.predict(port: str, hours: int = 12, *, metric: bool = True) → list[float]"
    assert function in lines
    assert "class tides.Gauge(depth)" in lines
    assert ">>> Gauge(4).reset()\n'cleared'\n" in read.fences


@on_pages("product", "streamed")
def test_a_product_keeps_its_price_stock_tabs_and_answers(read):
    assert "$24.99 In stock 7 left" in " ".join(read.text.split())
    assert (
        "materials solid brass and toughened glass delivery parcels leave within three days"
        " does it float only inside its crate"
        " which oil burns best paraffin gives the cleanest flame"
    ) in sentence(read.text)
    assert "loading" not in words(read.text)
