"""Every paragraph and listing of three real manuals is in their main content."""

import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from crawlyard.content.markdown.conversion import Conversion
from crawlyard.content.markdown.convert import convert_html
from tests.support import debian_docs

pytestmark = pytest.mark.large

TEXT = ":is(section,.section,.sect1,.sect2,.refsect1)>:is(p,h2,h3,pre),.highlight>pre"
TARGETS = re.compile(r"(?<!\\)\]\((?:https?|mailto):(?:\\.|[^\s)\\])*\)")


def letters(text):
    return re.sub(r"[\W_]+", "", text)


def test_nothing_that_an_author_wrote_is_lost():
    lost, count = [], 0
    for folder in debian_docs.folders().values():
        for file in folder.rglob("*.html"):
            html, how = file.read_bytes(), Conversion(frozenset({"markdown"}))
            markdown = convert_html(html, "http://a.test/", "text/html", how).fields["markdown"]
            written = letters(TARGETS.sub("", markdown))
            parts = [it for it in LexborHTMLParser(html).css(TEXT) if not it.css_first("img")]
            count += len(parts)
            lost += [(file.name, it.text()) for it in parts if letters(it.text()) not in written]
    assert count > 50_000
    assert not lost
