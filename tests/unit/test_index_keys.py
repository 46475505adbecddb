"""An index serves ReplayWeb.page and pywb, which compute different keys for many URLs."""

import io
import json

import pytest
from ada_url import normalize_url
from hypothesis import given, settings
from hypothesis import strategies as st
from surt import surt

from crawlyard.archive import cdxj
from crawlyard.archive.package import Package
from crawlyard.archive.page_lists import listed_pages
from crawlyard.archive.segment import SegmentWriter
from crawlyard.archive.wacz import Description, StoredSegment, pack
from crawlyard.archive.wayback_keys import wayback_key
from crawlyard.clock import now
from tests.support.archives import ODD_PATHS, Wacz
from tests.support.segments import add_response, find_in_wacz

HOSTS = [
    *("a.test", "WWW.A.test", "www2.a.test:8080", "wwwx.a.test", "www.www.a.test", "a.test."),
    *("a..test", "bücher.test", "me:pw@a.test", "127.0.0.1:81", "[::1]", "[::1]:81", "a.test:443"),
]
PARTS = [
    *"/?&=#;+%.aA1-_~|^[]{}`'\"\\ é",
    *("//", "..", "%2F", "%2e", "%25", "%41", "%20", "%23", "%26", "%3D", "%3f", "%ff", "%00"),
    *(f"{name}={'a1' * 16}" for name in ("jsessionid", "PHPSESSID", "sid")),
    *(f"ASPSESSIONID{'Q' * 8}={'b' * 24}", "cfid=1&cftoken=2", ".aspx"),
    *(f"/({'c' * 24})/", f"/(S({'d' * 24}))/"),
]


@settings(max_examples=1500)
@given(st.sampled_from(["http", "https"]), st.sampled_from(HOSTS), st.lists(st.sampled_from(PARTS)))
def test_wayback_keys_are_those_of_the_surt_package(scheme, host, parts):
    url = normalize_url(f"{scheme}://{host}/{''.join(parts)}")
    assert wayback_key(url) == surt(url)


def packed(folder, urls):
    writer = SegmentWriter(folder)
    for url in urls:
        add_response(writer, url, url.encode(), now())
    layout, data = writer.close(), b"".join(writer.read_part(0))
    segment = StoredSegment(layout, lambda start, stop: iter([data[start:stop]]))
    return b"".join(pack([segment], [], Description("test", now(), {"software": "Another"})))


@pytest.mark.parametrize("has_both_keys", [True, False], ids=["today", "as earlier releases wrote"])
def test_each_url_is_found_once_and_as_itself(tmp_path, monkeypatch, has_both_keys):
    if not has_both_keys:
        monkeypatch.setattr(cdxj, "wayback_key", lambda _: None)
    urls = [f"http://a.test{it}" for it in (*ODD_PATHS, "/folder", "/doubled/slash", "/Folder/")]
    data = packed(tmp_path, urls)
    assert [find_in_wacz(data, it).payload.decode() for it in urls] == urls
    assert sorted(it.url for it in listed_pages(Package(io.BytesIO(data)))) == sorted(urls)
    keys = {url: set() for url in urls}
    for key, _, fields in (it.decode().split(" ", 2) for it in Wacz(data).index):
        keys[json.loads(fields)["url"]].add(key)
    for url in urls:
        assert keys[url] == {cdxj.lookup_key(url), *([surt(url)] * has_both_keys)}


def test_a_records_two_lines_stay_alike_beside_a_redacted_request():
    post = {"url": "http://a.test/api/", "ts": "1", "digest": "", "mime": "", "method": "POST"}
    post |= {"status": 200, "offset": 0, "length": 1}
    entries = [{**post, "requestBody": "a=1"}, {**post, "requestBody": "a=&b=2", "redacted": True}]
    lines = cdxj.index_lines((line for it in entries for line in cdxj.lines_for(it, "f", 0)), None)
    bodies = [json.loads(it.split(b" ", 2)[2])["requestBody"] for it in lines]
    assert sorted(bodies) == ["!&a=1", "!&a=1", "a=&b=2"]
