import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.seeds import scope_of
from crawlyard.urls.parse import hide_logins, parse_http_url, resolve, split_login
from crawlyard.urls.patterns import Pattern, PatternTooSlow
from crawlyard.urls.scope import Skip


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        (" ../x y ", "http://a.test/x%20y"),
        ("\\\\b.test\\p", "http://b.test/p"),
        ("HTTP://BÜCHER.test:80/./a", "http://xn--bcher-kva.test/a"),
        ("li\nne?b=2&a=1", "http://a.test/dir/line?b=2&a=1"),
        ("//user:pw@b.test/a@b", "http://b.test/a@b"),
        ("mailto:x@a.test", None),
        ("javascript:void(0)", None),
        ("http://[bad", None),
    ],
)
def test_links_resolve_as_in_a_browser(reference, expected):
    assert resolve("http://a.test/dir/page", reference) == expected


def test_a_pipe_is_escaped_only_in_the_path_as_chromium_does():
    expected = "http://a.test/a%7Cb?c|d#e|f"
    assert resolve("http://a.test/", "a|b?c|d#e|f") == expected
    assert parse_http_url("http://a.test/a|b?c|d#e|f") == expected


def test_a_query_takes_the_pages_encoding():
    assert resolve("http://a.test/", "é?é=☃#é", "cp1252") == (
        "http://a.test/%C3%A9?%E9=%26%239731%3B#%C3%A9"
    )


def test_logins_are_split_off_and_hidden():
    assert split_login("http://me:p%40ss@a.test/x") == ("http://a.test/x", "me:p@ss")
    assert hide_logins("see http://me:p@ss@a b/") == "see http://***@a b/"


@pytest.mark.parametrize(
    ("scope_type", "url", "inside"),
    [
        ("prefix", "https://a.test/docs/x", True),
        ("prefix", "http://www2.a.test/docs/", True),
        ("prefix", "http://a.test/docs", False),
        ("prefix", "http://a.test:81/docs/x", False),
        ("host", "https://a.test/other", True),
        ("host", "http://sub.a.test/", False),
        ("host", "http://a.test.evil.test/", False),
        ("domain", "http://deep.sub.a.test/", True),
        ("domain", "http://nota.test/", False),
        ("page", "http://www.a.test/docs/other", False),
        ("page-spa", "http://a.test/docs/start?x=/1#route", True),
        ("page-spa", "http://a.test/docs/start#route", False),
        ("custom", "http://a.test/docs/x", False),
        ("any", "http://b.test/", True),
    ],
)
def test_scope_types(scope_type, url, inside):
    scope = scope_of("http://www.a.test/docs/start?x=/1", CrawlConfig(scopeType=scope_type))
    assert scope.contains(url) is inside


def test_the_order_in_which_rules_decide():
    config = CrawlConfig(scopeType="host", include="/extra", exclude="a.test", depth=2, extraHops=1)
    scope = scope_of("http://a.test/", config)
    assert scope.judge("http://a.test/", 1, 0) == 0
    assert scope.judge("http://a.test/x", 1, 0) is Skip.EXCLUDED
    assert scope.judge("http://b.test/extra", 1, 0) == 0
    assert scope.judge("http://b.test/", 1, 0) == 1
    assert scope.judge("http://b.test/", 1, 1) is Skip.OUT_OF_SCOPE
    assert scope.judge("http://b.test/", 3, 0) is Skip.DEPTH


def test_include_alone_means_custom_scope():
    assert CrawlConfig(include="x").scope_type == "custom"
    assert CrawlConfig(include=[""]).scope_type == "prefix"


@pytest.mark.parametrize(
    ("source", "hit", "miss"),
    [
        (r"https?:\/\/a\.test\/\d+$", "http://a.test/12", "http://a.test/12x"),
        (r"/(?!keep)\w+\.pdf", "/drop.pdf", "/keep.pdf"),
        (r"(?<=id=)7", "id=7", "x=7"),
        (r"/(\w+)/\1/", "/a/a/", "/a/b/"),
        (r"/(?<part>\w+)/\k<part>/", "/a/a/", "/a/b/"),
        (r"\u0041[^]$", "Ab", "ab"),
        (r"[(?=]x", "=x", "x"),
    ],
)
def test_patterns_are_read_as_javascript(source, hit, miss):
    assert list(Pattern(source).matching([miss, hit, miss])) == [1]
    assert (Pattern(source).matches(hit), Pattern(source).matches(miss)) == (True, False)


@pytest.mark.parametrize(
    "source", ["(", "a**", "(?=a)((a{999}){999}){999}", "x" * 2001, "a\nb", r"\1"]
)
def test_bad_or_huge_patterns_are_refused(source):
    with pytest.raises(ValueError, match=r"\w"):
        Pattern(source)


def test_no_pattern_runs_unbounded():
    url = "a" * 5000 + "!"
    started = time.monotonic()
    assert not Pattern("(a+)+$").matches(url)
    with pytest.raises(PatternTooSlow):
        Pattern(r"(a|aa)+(?=$)").matches(url)
    assert time.monotonic() - started < 60


@given(
    st.lists(st.text("ab/", min_size=1, max_size=5), max_size=8),
    st.sampled_from(["a", "^a", "b$", "^$", "a*", "[^a]+$", r"a\s*b", r"\bb", "a[^/]*/"]),
)
def test_matching_many_urls_at_once_agrees_with_one_at_a_time(urls, source):
    pattern = Pattern(source)
    assert list(pattern.matching(urls)) == [n for n, url in enumerate(urls) if pattern.matches(url)]


@pytest.mark.parametrize(
    "source",
    [r"/(?!a)\w/b", r"(?<=a/)b", r"^(?!.*b)", r"/(\w)/\1$", r"(?=(a))\1/", r"(?!a|(b))[(]?c\)?"],
)
@given(urls=st.lists(st.text("abc/()", min_size=1, max_size=8), max_size=30))
def test_look_around_and_back_references_match_as_a_backtracking_engine_does(source, urls):
    expected = [at for at, url in enumerate(urls) if re.search(source, url)]
    assert list(Pattern(source).matching(urls)) == expected
    assert [at for at, url in enumerate(urls) if Pattern(source).matches(url)] == expected
