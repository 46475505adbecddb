"""Helps to write a site as one function from a path to markup, and to crawl it in simulation."""

from urllib.parse import parse_qsl, urlsplit

from crawlyard.urls.patterns import compile_pattern
from crawlyard.urls.shapes import regex_of
from tests.support.simulated_crawl import simulate

SITE = "http://a.test"
NOINDEX = '<meta name="robots" content="noindex,nofollow">'


def html(text, *links, head="", rel=""):
    anchors = "".join(f'<li><a rel="{rel}" href="{it}">More</a>' for it in links)
    return f"<!doctype html><title>Harbour</title>{head}<p>{text}</p><ul>{anchors}</ul>"


def crawl_of(answer, start="/", **options):
    crawl = simulate(SITE + start, lambda url: answer(url.removeprefix(SITE)), **options)
    assert crawl.has_ended
    for url, pattern in crawl.traps.items():
        assert compile_pattern(regex_of(pattern)).matches(url), (url, pattern)
    crawl.paths = {it.removeprefix(SITE) for it in crawl.pages}
    return crawl


def query_of(path):
    return dict(parse_qsl(urlsplit(path).query))
