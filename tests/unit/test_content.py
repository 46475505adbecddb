import gzip
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlyard.content.charset import decode_css, decode_plain
from crawlyard.content.compression import decompress
from crawlyard.content.css import css_references
from crawlyard.content.html import read_html
from crawlyard.content.sitemap import read_sitemap

BASE = "http://a.test/dir/"
RUSSIAN = "Съешь же ещё этих мягких французских булок"


def read(markup, content_type="text/html"):
    return read_html(markup.encode() if isinstance(markup, str) else markup, BASE, content_type)


@pytest.mark.parametrize(
    ("prefix", "encoding", "header", "title"),
    [
        ("", "cp1251", "charset=windows-1251", RUSSIAN),
        ("<meta charset=utf-8>", "koi8-r", 'charset="KOI8-R"', RUSSIAN),
        ("\ufeff", "utf-8", "charset=windows-1251", RUSSIAN),
        ("\ufeff", "utf-16-le", "", RUSSIAN),
        ("<meta charset=utf-16>", "utf-8", "charset=nonsense", RUSSIAN),
        ("<!-- <meta charset=koi8-r> --><meta charset=cp1251>", "cp1251", "", RUSSIAN),
        (f"<!--{'x' * 3000}--><meta charset='koi8-r'>", "koi8-r", "", "да"),
        ('<meta content="text/html; charset=sjis" http-equiv=Content-Type>', "cp932", "", "①日本"),
        ('<?xml version="1.0" encoding="iso-8859-2"?>', "iso8859-2", "", "żółć"),
        ("", "cp1252", "charset=iso-8859-1", "“€”"),
        ("", "cp1251", "", RUSSIAN),
        ("", "utf-8", "", RUSSIAN),
        ("<meta charset=iso-2022-jp>", "iso2022_jp", "", "日本語のページ"),
        ("", "euc_jis_2004", "charset=euc-jp", "①日本"),
    ],
)
def test_charsets(prefix, encoding, header, title):
    document = read(f"{prefix}<title>{title}</title>".encode(encoding), f"text/html; {header}")
    assert document.title == title


def test_links_follow_the_first_base_and_a_refresh():
    document = read(
        '<base href="/b/"><base href="/c/"><meta http-equiv="Refresh" content="0; URL=\'new\'">'
        '<a href="x#1">.</a><a href="x#2">.</a><a href="?a=1&amp;b=2">.</a><a name="n">.</a>'
    )
    assert document.links == [f"http://a.test/b/{it}" for it in ("x", "?a=1&b=2", "new")]


def test_resources():
    document = read(
        '<link rel="canonical" href="no"><link rel="Shortcut Icon" href="i"><img src="data:,x">'
        '<img src="" srcset="a,b.png 1x,c.png, d.png 640w"><picture><source srcset="e"></picture>'
        '<style>p{background:url(f)}</style><svg><use href="g.svg#icon"/><use href="#own"/></svg>'
        '<noscript><img src="h"></noscript>'
    )
    names = ["i", "a,b.png", "c.png", "d.png", "e", "f", "g.svg", "h"]
    assert document.resources == [BASE + name for name in names]


def test_text_and_title_leave_out_what_a_reader_does_not_see():
    document = read(
        "<svg><title>Icon</title></svg><header><script>a</script>Top</header><p>One</p> <b>Two</b>"
    )
    assert (document.title, document.text) == (None, "Top\nOne\nTwo")


def test_css_references():
    css = r"""/* url(no) */ @import 'a.css' screen; @IMPORT url( "b.css" );
        p { content: "url(no)"; background: URL(c\ d.png), url(data:image/png;base64,AA), url(#x) }
        q { background: image-set("e.png" 1x, "f.avif" type("image/avif")); content: "no" }"""
    assert list(css_references(css)) == ["a.css", "b.css", "c d.png", "e.png", "f.avif"]


@pytest.mark.parametrize(
    "sitemap",
    [
        "\n <?xml version='1.0'?><urlset><url><loc>\n {0}?a&amp;copy=1 </loc></url></urlset>",
        "<urlset><url><loc>{0}?a&copy=1</loc></url><url><loc>http://cut",
        "<urlset><!-- <loc>http://no/</loc> --><loc><![CDATA[{0}?a&copy=1]]></loc></urlset>",
        "<s:urlset xmlns:s='x'><s:loc>{0}?a&amp;copy=1</s:loc><image:loc>i</image:loc></s:urlset>",
        "<urlset><url><loc>/dir/?a&#38;copy=1</loc></url></urlset>",
        "<rss version='2.0'><item><link>{0}?a&amp;copy=1</link></item></rss>",
        "<feed xmlns='x'><link rel='self' href='no'/><link href='{0}?a&amp;copy=1'/></feed>",
        "# a comment\r\n{0}?a&copy=1\r\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_sitemaps_as_they_are_served(sitemap, encoding):
    data = sitemap.format(BASE).encode(encoding)
    for served in (data, gzip.compress(data)):
        assert read_sitemap(served, BASE).pages == [f"{BASE}?a&copy=1"]


def test_an_html_page_is_no_sitemap():
    assert read_sitemap(b"<!doctype html><html><body>\nhttp://a.test/\n", BASE) is None


@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data, wbits=-15)),
        ("br", brotli.compress),
        ("gzip, br", lambda data: brotli.compress(gzip.compress(data))),
        ("gzip", bytes),
    ],
)
def test_content_encodings_are_undone_up_to_the_limit(coding, pack):
    assert decompress(pack(b"ab" * 5000), coding, 1000) == b"ab" * 500


FRAGMENTS = [
    b"<a href=",
    b"<meta charset=",
    b"url(",
    b"<urlset>",
    b"<loc>",
    b"\x1f\x8b",
    b"<base href=",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=12)).map(b"".join))
def test_any_bytes_can_be_read(data):
    document = read(data)
    sitemap = read_sitemap(data, BASE)
    for url in document.links + document.resources + (sitemap.pages if sitemap else []):
        assert url.isascii()
        assert url.startswith("http")
    assert isinstance(f"{document.title}{document.text}".encode(), bytes)


@pytest.mark.parametrize(
    ("rule", "encoding", "header", "page_encoding"),
    [
        ("", "cp932", "", "cp932"),
        ("", "euc_jp", "; charset=EUC-JP", "cp932"),
        ('@charset "shift_jis";', "cp932", "", "utf-8"),
        ('@charset "shift_jis";', "utf-8", '; charset="utf-8"', "cp932"),
        ('@charset "utf-16";', "utf-8", "; charset=n\xf8nsense", "cp932"),
        ("\ufeff", "utf-16-be", "; charset=utf-8", "cp932"),
    ],
)
def test_charsets_of_stylesheets(rule, encoding, header, page_encoding):
    data = f"{rule}p {{ background: url(日本.png) }}".encode(encoding)
    text = decode_css(data, f"text/css{header}", page_encoding)
    assert list(css_references(text)) == ["日本.png"]


def test_reading_in_pieces_finds_the_same_in_flat_markup():
    rows = "".join(f'<a href="{n}">{n}</a><img src="{n}.png">' for n in range(1000))
    markup = f'<title>T</title><base href="/b/">{rows}'.encode()
    whole, pieces = (read_html(markup, BASE, "", in_pieces=it) for it in (False, True))
    assert (whole, len(pieces.links)) == (pieces, 1000)


@pytest.mark.parametrize(
    ("encoding", "content_type"),
    [
        ("utf-8", ""),
        ("utf-16", ""),
        ("cp1252", "text/plain"),
        ("cp1252", "text/csv; charset=latin1"),
    ],
)
def test_a_plain_file_that_quotes_a_meta_tag_keeps_its_letters(encoding, content_type):
    text = 'Write <meta charset="koi8-r"> first. Un café à côté, très apprécié.'
    assert decode_plain(text.encode(encoding), content_type).text == text
