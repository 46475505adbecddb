"""The steps that read an uploaded file, without their sandbox."""

import gzip
import zipfile
from contextlib import suppress
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlyard.archive.untrusted import BadArchive
from crawlyard.content import uploaded
from crawlyard.domain.items.files import uploaded_name
from tests.support.archives import Wacz
from tests.support.foreign_archives import (
    html,
    inflating_warc,
    json_lines,
    multi_wacz,
    record,
    response,
    url_of,
    wacz,
    wacz_members,
    warc,
    with_manifest,
    zipped,
)
from tests.support.segments import find_in_wacz
from tests.support.upload_steps import damage, packed, pages, step

WARC, INDEX, PAGES = wacz_members("otter")


@pytest.mark.parametrize(
    "store",
    [
        b"".join,
        lambda records: gzip.compress(b"".join(records)),
        lambda records: b"".join(map(gzip.compress, records)),
        lambda records: b"\r\n".join(records).removesuffix(b"\r\n\r\n"),
    ],
)
def test_a_warc_keeps_its_records_however_it_was_stored(store):
    records = [warc("otter"), warc("heron")]
    data = packed(store(records))
    assert Wacz(data).raw_records.endswith(b"".join(records))
    assert [it.title for it in pages(data)] == ["About otter", "About heron"]
    assert find_in_wacz(data, url_of("heron")).payload == html("heron")


def test_encoded_bodies_and_revisits_are_read():
    body, same = gzip.compress(html("otter")), {"WARC_Payload_Digest": "sha1:" + "A" * 32}
    encodings = "Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n"
    data = packed(
        response(
            url_of("a"), b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body), headers=encodings, **same
        )
        + response(url_of("b"), b"", kind="revisit", WARC_Refers_To_Target_URI=url_of("a"), **same)
    )
    assert [it.title for it in pages(data)] == ["About otter"] * 2
    assert (
        find_in_wacz(data, url_of("a")).payload
        == find_in_wacz(data, url_of("b")).payload
        == html("otter")
    )


def test_only_what_was_fetched_with_get_and_found_is_a_page():
    form = b"POST /form HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\nq=1"
    data = packed(
        response(url_of("gone"), html("gone"), status=404)
        + response(url_of("app.js"), b"go()", "text/javascript")
        + record("request", url_of("form"), form)
        + warc("form", "otter")
    )
    assert [it.url for it in pages(data)] == [url_of("otter")]
    assert Wacz(data).index[1].startswith(b"test,a)/form?__wb_method=post&q=1 ")


def test_a_wacz_needs_no_list_of_pages_and_may_be_deflated():
    assert [it.url for it in pages(wacz("otter", changed={PAGES: None}))] == [url_of("otter")]
    data = zipped(with_manifest(wacz_members("otter", "heron")), zipfile.ZIP_DEFLATED)
    assert len(pages(data)) == 2
    assert find_in_wacz(data, url_of("heron")).payload == html("heron")


def test_odd_rows_in_a_list_of_pages():
    rows = json_lines(
        {"url": url_of("a"), "ts": 1577934245000, "title": "Cut \ud83d", "status": "404"},
        {"url": url_of("b"), "ts": "20200102030405", "title": 7, "depth": 2},
        {"title": "No URL"},
    )
    first, second = pages(
        wacz("a", changed={PAGES: b"\xef\xbb\xbf" + rows.replace(b"\n", b"\r\n")})
    )
    assert (first.title, first.status, first.is_seed) == ("Cut \ufffd", 404, True)
    assert (second.title, second.is_seed, second.ts) == (None, False, first.ts)


def test_the_members_of_a_multi_wacz_come_out_unchanged():
    inner = wacz("otter")
    data = multi_wacz(one=inner, two=wacz("heron"))
    assert [it.name for it in step(uploaded.survey, data)] == ["one.wacz", "two.wacz"]
    assert b"".join(step(partial(uploaded.extract, "one.wacz"), data)) == inner


def test_a_warc_that_is_cut_short_inside_a_wacz_is_named():
    data = wacz("otter", changed={WARC: wacz_members("otter")[WARC][:-20]})
    assert [it.message[:34] for it in damage(data)] == [f"{WARC} is cut short,"]


LISTED = with_manifest(wacz_members("otter"))
REFUSED = {
    "it is empty": b"",
    "not a WACZ, a WARC or an ARC": b"%PDF-1.7",
    "no capture that can be read": gzip.compress(b"a tarball"),
    "ZIP directory at its end is missing": wacz("otter")[:-100],
    "has no datapackage.json": zipped({"letter.txt": b"Dear"}),
    "holds no WARC": wacz("otter", changed={WARC: None}),
    "has no index": wacz("otter", changed={INDEX: None}),
    "neither CDXJ nor CDX": wacz("otter", changed={INDEX: b"nonsense"}),
    "line 1 is not JSON": wacz("otter", changed={PAGES: b"{"}),
    "listed in datapackage.json, but missing": zipped({k: LISTED[k] for k in LISTED if k != WARC}),
    "its hash is not the one": zipped(LISTED | {WARC: LISTED[WARC][::-1]}),
    "its CRC is wrong": wacz("otter").replace(b"json-pages-1.0", b"json-pages-2.0"),
    "holds no capture": record("warcinfo", "", b"software: x"),
    "inflates to more than 100 times": inflating_warc(1000),
    "data.warc.gz: it inflates": wacz("otter", changed={WARC: inflating_warc(1000)}),
    "pages.jsonl: it inflates": wacz("otter", changed={PAGES: gzip.compress(b"\n" * 10**7)}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(cause):
    with pytest.raises(BadArchive, match=cause):
        pages(REFUSED[cause])


SOUND = [
    wacz("otter"),
    zipped(LISTED, zipfile.ZIP_DEFLATED),
    warc("otter", "heron"),
    gzip.compress(warc("otter")),
]


@given(st.integers(0, len(SOUND) - 1), st.integers(0, 10**6), st.binary(min_size=1, max_size=4))
def test_damage_is_refused_or_harmless(which, place, junk):
    data = SOUND[which]
    at = place % len(data)
    for damaged in (data[:at], data[:at] + junk + data[at + len(junk) :]):
        with suppress(BadArchive):
            pages(damaged)


@pytest.mark.parametrize(
    ("given_name", "stem", "rest"),
    [
        ("site.v2.wacz", "site", ".v2.wacz"),
        ("C:\\My files\\a b.WARC.gz", "a-b", ".wacz"),
        ("../..", "upload", ".wacz"),
    ],
)
def test_a_stored_name_is_safe_and_unique(given_name, stem, rest):
    name = uploaded_name(given_name)
    assert (name[: len(stem) + 1], name[len(stem) + 9 :]) == (f"{stem}-", rest)
    assert name != uploaded_name(given_name)
