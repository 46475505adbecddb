"""What is written, checked where it matters by reading the markdown back."""

from functools import partial
from html import escape

import pytest
from firecrawl.v2.types import DocumentMetadata
from firecrawl.v2.utils.normalize import normalize_document_input
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from crawlyard.content.markdown.conversion import Conversion
from crawlyard.content.markdown.convert import convert_html, convert_plainly
from crawlyard.content.sandbox import Sandbox

URL = "https://a.test/docs/page.html"
ALL = frozenset({"markdown", "html", "rawHtml", "links", "images"})
READER = MarkdownIt().enable(["table", "strikethrough"])
both = pytest.mark.parametrize("converter", [convert_html, convert_plainly])


def convert(html, converter=convert_html, content_type="text/html", **options):
    data = html.encode() if isinstance(html, str) else html
    how = Conversion(ALL, **{"only_main_content": False, **options})
    return converter(data, URL, content_type, how)


def markdown(html, **options):
    return convert(html, **options).fields["markdown"]


def read_back(html, **options):
    return LexborHTMLParser(READER.render(markdown(html, **options))).body


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h2>A <i>b</i><a href='#a'>¶</a></h2>c", "## A *b*\n\nc"),
        ("<h1>C#</h1><h2>Item #</h2>", "# C#\n\n## Item \\#"),
        ("a<b> b </b>c <b>d</b><b>e</b>", "a **b** c **de**"),
        ("<b>Note:</b>text", "Note:text"),
        ("a<br>b<br><br>c", "a  \nb\n\nc"),
        ("snake_case, a < b & c", "snake_case, a < b & c"),
        ("<code>a`b</code> <code>c</code><code>d</code>", "`` a`b `` `cd`"),
        ("<code><a href=x>f</a></code>", "[`f`](https://a.test/docs/x)"),
        ("2<sup>31</sup>", "2^31"),
        ("<math alttext='x^2'><mi>x</mi><mn>2</mn></math>", "$x^2$"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        ("<ol start=9><li>a<ul><li>b</ul><li>c</ol>", "9. a\n   - b\n10. c"),
        ("<ul><li>a</li><ul><li>b</li></ul></ul>", "- a\n  - b"),
        ("<ul><li>a<pre>b\n\n c</pre></ul>", "- a\n\n  ```\n  b\n\n   c\n  ```"),
        ("Hi!<a href='/a (1)'>b</a>", "Hi\\![b](https://a.test/a%20\\(1\\))"),
        ("<a href=/a><h3>b</h3><p>c</p></a>", "### [b](https://a.test/a)\n\nc"),
        ("<a href='javascript:x()'>a</a> <a href=mailto:b@a.test>b</a>", "a [b](mailto:b@a.test)"),
        ("<img src='data:image/gif;base64,AA' data-src=/a alt=b>", "![b](https://a.test/a)"),
        ("<img src='data:image/gif;base64,AA' alt=b>", "![b](<Base64-Image-Removed>)"),
        ("<pre>```\n*a*</pre>", "````\n```\n*a*\n````"),
        ("<pre><div>a</div><div> b</div>c<br>d</pre>", "```\na\n b\nc\nd\n```"),
        ("<pre><span class=linenos>1</span>a</pre>", "```\na\n```"),
        ("<table><td class=linenos><pre>1</pre><td><pre>a</pre></table>", "```\na\n```"),
        ("<frameset><noframes><p>a</p></noframes></frameset>", "a"),
        ("", ""),
    ],
)
def test_markup(html, expected):
    assert markdown(html) == expected


@pytest.mark.parametrize(
    ("html", "language"),
    [
        ("<pre><code class='hljs language-c++'>a</code></pre>", "c++"),
        (
            "<div class='highlight-python3 x'><div class=highlight><pre>a</pre></div></div>",
            "python3",
        ),
        ("<div class=highlight-default><pre>a</pre></div>", ""),
        ("<pre class='programlisting sql'>a</pre>", "sql"),
        ("<pre class=programlisting language=C>a</pre>", "c"),
        ("<pre class='brush: js; x'>a</pre>", "js"),
        ("<pre data-lang='a`\nb'>a</pre>", ""),
        ("<body class=lang-en><div class=lang-en><p>b</p><pre>a</pre></div>", ""),
    ],
)
def test_language(html, language):
    assert markdown(html).endswith(f"```{language}\na\n```")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><th>a<th>b<tr><td>c|d<td><code>e|f</code>", [["a", "b"], ["c|d", "e|f"]]),
        ("<tr><td>a<td>b\\|c", [["", ""], ["a", "b\\|c"]]),
        (
            "<tr><th colspan=2>a<th>b<tr><td rowspan=2>c<td>d<td>e<tr><td>f<td>g",
            [["a", "", "b"], ["c", "d", "e"], ["", "f", "g"]],
        ),
        ("<tr><td><h1>Site</h1><td>text", []),
        ("<tr><td>" + "word " * 300 + "<td>menu", []),
        ("<tr><td>menu<td><table><tr><td>a<td>b</table>", [["", ""], ["a", "b"]]),
    ],
)
def test_tables(rows, expected):
    found = read_back(f"<table>{rows}</table>").css("tr")
    assert [[cell.text() for cell in row.iter()] for row in found] == expected


PIECES = [*"\\`*_[]()<>&#!|~-+=:.; 1a", "amp", "<b>", "---", "```", "    "]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=4))
def test_text_stays_text(parts):
    for between in ("<span></span>", "<br>"):
        for converter in (convert_html, convert_plainly):
            body = read_back(between.join(map(escape, parts)), converter=converter)
            assert {node.tag for node in body.traverse()} <= {"body", "p", "br"}
            assert "".join(body.text().split()) == "".join("".join(parts).split())


@both
def test_links_and_images_come_from_the_whole_page(converter):
    fields = convert(
        "<base href=/b/><nav><a href='c?x=1&amp;y=2#d'>c</a><img srcset='i.png 1x, j.png 2x'></nav>"
        "<main>Text<a href=javascript:x>x</a><a href=e>e</a><a href=e>e</a><img src=data:,></main>",
        converter,
        only_main_content=True,
    ).fields
    assert fields["links"] == ["https://a.test/b/c?x=1&y=2#d", "https://a.test/b/e"]
    assert fields["images"] == ["https://a.test/b/i.png"]


def test_html_can_run_nothing():
    html = convert(
        "<p onclick=x style=y class='\"z'>&lt;a<script>x()</script><a href=' JaVa\tscript:x'>b</a>"
        "<img src=i onerror=x()><svg onload=x()></svg><iframe srcdoc=x></iframe><x-y>c</x-y></p>"
    ).fields["html"]
    assert (
        html == '<div><p class="&quot;z">&lt;a<a>b</a><img src="https://a.test/docs/i">c</p></div>'
    )


def test_base64_images_can_be_kept():
    fields = convert("<img src='data:image/gif;base64,AA=='>", remove_base64_images=False).fields
    assert fields["markdown"] == "![](data:image/gif;base64,AA==)"
    assert "base64,AA==" in fields["html"]


@both
@pytest.mark.parametrize(
    ("data", "content_type"),
    [
        ("<p>Привет".encode("cp1251"), "text/html; charset=windows-1251"),
        ("<meta charset=koi8-r><p>Привет".encode("koi8-r"), "text/html"),
        ("<p>\r\nПривет\r\n".encode("utf-16"), "text/html"),
        ("<script src='a'/><p>Привет</p>".encode(), "application/xhtml+xml"),
    ],
)
def test_encodings(converter, data, content_type):
    fields = convert(data, converter, content_type).fields
    assert fields["markdown"] == "Привет"
    assert "Привет" in fields["rawHtml"]


@both
def test_metadata(converter):
    metadata = convert(
        "<html lang=en><title> A &amp;\n b </title><link rel='shortcut icon' href=/i.ico>"
        f"<meta name=Description content='{'d' * 9999}'><meta name=robots content=''>"
        "<meta name=keywords content=k><meta name=keywords content=again>"
        "<meta property=og:image content=o.png><meta property=og:locale:alternate content=fr>"
        "<meta property=article:published_time content=2024-01-02>",
        converter,
    ).metadata
    assert metadata == {
        "title": "A & b",
        "language": "en",
        "favicon": "https://a.test/i.ico",
        "description": "d" * 2000,
        "keywords": "k",
        "ogImage": "https://a.test/docs/o.png",
        "ogLocaleAlternate": ["fr"],
        "publishedTime": "2024-01-02",
    }
    parsed = normalize_document_input({"metadata": metadata})["metadata"]
    assert isinstance(parsed, DocumentMetadata)


def test_include_and_exclude_tags():
    page = "<nav><a>a</a><a>b</a></nav><main><p>c<i>d</i></p><div class=x><p>e</p></div></main>"
    chosen = partial(markdown, page, only_main_content=True)
    assert chosen(include_tags=("p", "nav a", "main")) == "a\n\nb\n\nc*d*\n\ne"
    assert chosen(include_tags=("p",), exclude_tags=("i", ".x")) == "c"
    assert chosen(exclude_tags=("main > p", "nav")) == "e"
    assert chosen(exclude_tags=("body",)) == ""
    nothing = convert(page, include_tags=("#absent",))
    assert nothing.fields["markdown"] == ""
    assert "includeTags" in nothing.warnings[0]


def test_include_and_exclude_tags_choose_links_and_images_too():
    page = "".join(
        f"<{tag}><a href=/{tag}>a</a><img src=/{tag}.png></{tag}>" for tag in ("nav", "main")
    )
    for options in ({"include_tags": ("main",)}, {"exclude_tags": ("nav",)}):
        fields = convert(page, **options).fields
        assert fields["links"] + fields["images"] == [
            "https://a.test/main",
            "https://a.test/main.png",
        ]


def test_a_manuals_signatures_and_chapters_are_not_taken_for_furniture():
    rows = "<tr><th>Name<th>Does<tr><td>upper<td>Shouts<tr><td>lower<td>Whispers"
    text = markdown(
        f"<main><h1>API</h1><p>{'Some prose about the library. ' * 20}</p>"
        "<div class=member-signature><span>int foo(int a)</span></div>"
        "<div class=signature><code>bar()</code></div><div class=signature>Cheers, Al</div>"
        f"<div id=filters><h2>Filters</h2><table>{rows}</table></div></main>",
        only_main_content=True,
    )
    assert [it in text for it in ("foo", "bar()", "Whispers", "Cheers")] == [True] * 3 + [False]


@pytest.mark.parametrize("tag", ["div", "b", "blockquote", "ul><li", "x-y"])
def test_deep_nesting(tag):
    text = markdown(f"<{tag}>" * 20_000 + "deep<script>x</script>", only_main_content=True)
    assert "deep" in text
    assert len(text) < 200


def test_deeply_nested_tables():
    assert "deep" in markdown("<table><tr><td>" * 400 + "deep")


def test_spans_do_not_multiply_a_table():
    assert len(markdown("<table>" + "<tr><td colspan=999999 rowspan=9>a<td>b" * 100)) < 50_000


@pytest.mark.parametrize("unit", ["<", "<a ", "<a b='", "<!--", "<script>", "&#1", "-", "<b><p>"])
def test_the_plain_conversion_takes_any_markup(unit):
    converted = convert("text " + unit * 20_000, convert_plainly, exclude_tags=("p",))
    assert converted.fields["markdown"].startswith("text")
    assert len(converted.warnings) == 2


async def test_runs_in_a_sandbox():
    call = partial(convert_html, b"<h1>a</h1>", URL, "", Conversion(frozenset({"markdown"})))
    async with Sandbox(10, 2**29, convert_html.__module__) as sandbox:
        assert (await sandbox.run(call)).fields == {"markdown": "# a"}
