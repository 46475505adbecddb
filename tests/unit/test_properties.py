"""What holds for any URL, any scope and any captured bytes."""

import tempfile
from datetime import UTC, datetime
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from crawlyard.archive.cdxj import lookup_key
from crawlyard.archive.segment import SegmentWriter
from crawlyard.archive.verify import verify
from crawlyard.archive.wacz import Description, StoredSegment, pack
from crawlyard.urls.parse import parse_http_url, resolve
from crawlyard.urls.scope import Scope, Skip
from tests.support.archives import Wacz
from tests.support.segments import add_response, find_in_wacz

NOW = datetime(2026, 1, 2, tzinfo=UTC)
HOSTS = st.sampled_from(["a.test", "www.a.test", "sub.a.test", "a.test:81", "nota.test", "b.test"])
PARTS = st.text("aB/.%2e é?&=|;", max_size=10)
URLS = st.builds("{}://{}/{}".format, st.sampled_from(["http", "https"]), HOSTS, PARTS).map(
    parse_http_url
)


@given(URLS, URLS)
def test_each_scope_lies_within_the_next(seed, url):
    inside = [Scope([seed], it).contains(url) for it in ("page", "prefix", "host", "domain", "any")]
    assert inside == sorted(inside)
    assert Scope([seed], "prefix").contains(seed)


@given(URLS, URLS, st.integers(0, 3), st.integers(0, 3), st.integers(0, 3), st.integers(0, 3))
def test_no_link_is_followed_beyond_the_limits(seed, url, depth, max_depth, hops, spare_hops):
    scope = Scope([seed], "host", max_depth=max_depth, extra_hops=hops + spare_hops)
    verdict = scope.judge(url, depth, hops)
    if url == seed:
        assert verdict == hops
    elif isinstance(verdict, Skip):
        assert depth > max_depth or not (spare_hops or scope.contains(url))
    else:
        assert depth <= max_depth
        assert verdict == hops + (not scope.contains(url)) <= scope.extra_hops


@given(URLS, st.text(max_size=20) | PARTS)
def test_a_resolved_url_is_final(base, reference):
    if url := resolve(base, reference):
        assert url.isascii()
        assert parse_http_url(url) == resolve(base, url) == url


@given(PARTS.filter(lambda it: "?" not in it), st.permutations(["a=1", "b=2", "b=1", "c"]))
def test_a_key_ignores_scheme_www_fragment_and_the_order_of_a_query(path, query):
    one = parse_http_url(f"https://www.a.test/{path}?{'&'.join(query)}#top")
    other = parse_http_url(f"http://a.test/{path}?{'&'.join(sorted(query))}")
    assert lookup_key(one) == lookup_key(other) != lookup_key(other.replace("a.test", "b.test"))
    assert " " not in lookup_key(one)


BODIES = st.binary(max_size=200) | st.sampled_from([b"\r\n\r\nWARC/1.1\r\n", bytes(70_000)])


@given(st.dictionaries(URLS, BODIES, min_size=1, max_size=6), st.integers(1, 3))
def test_what_is_captured_comes_back_from_the_wacz(bodies, segment_count):
    with tempfile.TemporaryDirectory() as name:
        writers = [SegmentWriter(Path(name)) for _ in range(segment_count)]
        for number, (url, body) in enumerate(bodies.items()):
            writer = writers[number % segment_count]
            add_response(writer, url, body, NOW)
            writer.add_page({"id": str(number), "url": url, "ts": "2026-01-02T00:00:00Z"})
        data = b"".join(pack(list(map(stored, writers)), [], Description("test", NOW)))
        (path := Path(name) / "test.wacz").write_bytes(data)
        assert verify(path, print).is_sound
    assert {it.url: it.body for it in Wacz(data).captures} == bodies
    assert {url: find_in_wacz(data, url).payload for url in bodies} == bodies


def stored(writer):
    layout, data = writer.close(), b"".join(writer.read_part(0))
    return StoredSegment(layout, lambda start, stop: iter([data[start:stop]]))
