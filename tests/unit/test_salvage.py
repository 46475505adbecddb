"""What warcio reads of a WARC or an ARC, an upload keeps, and it names what was damaged."""

import gzip
import hashlib
import re
from io import BytesIO

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawlyard.archive import record_bounds
from crawlyard.archive.verify import verify
from tests.support.archives import Wacz
from tests.support.foreign_archives import (
    arc_records,
    gzipped,
    html,
    record,
    response,
    url_of,
    warc,
)
from tests.support.segments import find_in_wacz
from tests.support.upload_steps import damage, packed, pages

A, B, C = (warc(it) for it in "abc")
HEADER, *ARCS = arc_records("a", "b", "c")
PDF, GIF = b"%PDF-1.4 text", b"GIF89a"


def lengthened(data, by):
    return re.sub(rb"(?<=Length: )\d+", lambda it: b"%d" % (int(it[0]) + by), data, count=1)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]


def digested(body):
    digest = f"sha1:{hashlib.sha1(body).hexdigest()}"
    return response(url_of("b"), html("b"), WARC_Payload_Digest=digest)


def payloads(data):
    records = ArchiveIterator(BytesIO(data), arc2warc=True)
    return {
        it.rec_headers["WARC-Target-URI"]: it.content_stream().read().rstrip()
        for it in records
        if it.rec_type == "response"
    }


SOUND = {
    "ARC": b"".join([HEADER, *ARCS]),
    "gzipped ARC": gzipped([HEADER, *ARCS]),
    "ARC without its header": b"".join(ARCS),
    "ARC with spaces in a URL": b"".join(arc_records("a", "b c 1", "c")),
    "ARC with a short date": gzipped(it.replace(b"040506", b"0405") for it in [HEADER, *ARCS]),
    "ARC and then WARC": gzipped([HEADER, ARCS[0], B, C]),
    "gzipped and then plain": gzipped([A, B]) + C,
    "WARC 0.17": (A + B + C).replace(b"WARC/1.0", b"WARC/0.17"),
    "lower case": (A + B + C).replace(b"WARC/1.0", b"warc/1.0"),
    "bare line feeds": re.sub(rb"(?m)^((?:WARC|Content-Length).*)\r", rb"\1", A + B + C),
    "a month for a date": A + B.replace(b"2020-01-02T03:04:05Z", b"2020-01") + C,
    "Wget's brackets": A + B.replace(b"http://a.test/b", b"<http://a.test/b>") + C,
    "an empty member": gzipped([A, b"", B, C]),
    "a digest": A + digested(html("b")) + C,
}
DAMAGED = {
    "stray bytes (2)": A + lengthened(B, -2) + C,
    "stray bytes (5)": gzipped([A, lengthened(B, -5), C]),
    "of its 584 bytes": gzipped([A, lengthened(B, 500), C]),
    "only 74 of its 84 bytes": A + C + B[:-14],
    "is cut short": gzipped([A, C, B])[:-12],
    "The file is cut short after": gzipped([A, C, B])[:-4],
    "no valid length": gzipped([A, re.sub(rb"Content-Length.*\n", b"", B), C]),
    "no valid date": A + B.replace(b"2020-01", b"2020-31") + C,
    "does not match its digest": A + digested(b"other") + C,
    "only 75 of its 85 bytes": b"".join([HEADER, ARCS[0], ARCS[2], ARCS[1][:-11]]),
}
# warcio gives up on these.
BEYOND_WARCIO = {
    "ARC 2": (b"".join(arc_records("a", "b", "c", version=2)), "abc", None),
    "ARC in one member": (gzip.compress(b"".join([HEADER, *ARCS])), "abc", None),
    "members cut anywhere": (gzipped([A + B[:30], B[30:] + C]), "abc", None),
    "padding": (gzipped([A, B, C]) + bytes(3000), "abc", None),
    "too long": (A + lengthened(B, 50) + C, "abc", "/b is cut short"),
    "broken off and resumed": (A + B[:-20] + C, "abc", "/b is cut short"),
    "cut in a header": (A + C + B[:170], "ac", "incomplete header"),
    "bad CRC": (gzipped([A]) + flipped(gzipped([B]), -6) + gzipped([C]), "ac", "/b has damaged"),
    "bad data": (gzipped([A]) + flipped(gzipped([B]), 12) + gzipped([C]), "ac", "is damaged"),
    "junk between": (gzipped([A]) + b"junk" + gzipped([B, C]), "abc", "not compressed"),
    "junk before": (b"junk\n" + A + B + C, "abc", "before the first record"),
}


@pytest.fixture(params=[record_bounds.HELD_BYTES, 0], ids=["held", "too large to hold"])
def _either_size(request, monkeypatch):
    monkeypatch.setattr(record_bounds, "HELD_BYTES", request.param)


@pytest.mark.usefixtures("_either_size")
@pytest.mark.parametrize("name", SOUND | DAMAGED)
def test_an_upload_has_what_warcio_reads_and_names_only_real_damage(name, tmp_path):
    data = (SOUND | DAMAGED)[name]
    wanted, wacz = payloads(data), packed(data)
    assert len(wanted) == 3
    assert [it.url for it in pages(wacz)] == list(wanted)
    assert {url: find_in_wacz(wacz, url).payload.rstrip() for url in wanted} == wanted
    assert payloads(Wacz(wacz).raw_records) == wanted
    said = [name in it.message and url_of("b") in it.message for it in damage(data)]
    assert said == [True] * (name in DAMAGED), damage(data)
    if "digest" not in name:
        (tmp_path / "a.wacz").write_bytes(wacz)
        assert verify(tmp_path / "a.wacz").faults == []


@pytest.mark.parametrize("name", BEYOND_WARCIO)
def test_reading_goes_on_after_damage(name):
    data, kept, said = BEYOND_WARCIO[name]
    assert [it.url for it in pages(data)] == list(map(url_of, kept))
    assert [said in it.message for it in damage(data)] == [True] * bool(said), damage(data)


def test_files_are_pages_unless_a_page_loads_them():
    markup = b"<body><img src=logo><p style=background:url(moved)><a href=photo>Large</a>"
    data = b"".join(
        [
            response(url_of("logo"), GIF, "image/gif"),
            response(url_of("home"), markup),
            response(url_of("s.css"), b"p { background: url(tile) }", "text/css"),
            response(url_of("moved"), b"", headers="Location: /icon\r\n", status=302),
            record("request", url_of("lazy"), b"GET / HTTP/1.1\r\nSec-Fetch-Dest: image\r\n\r\n"),
            *(response(url_of(it), GIF, "image/gif") for it in ("lazy", "tile", "icon", "photo")),
            response(url_of("robots.txt"), b"Allow: /", "text/plain"),
            response(url_of("get.php"), PDF),
            record("resource", url_of("a.pdf"), PDF, Content_Type="application/pdf"),
        ]
    )
    assert [(it.url, it.mime) for it in pages(data)] == [
        (url_of("home"), "text/html"),
        (url_of("photo"), "image/gif"),
        (url_of("get.php"), "application/pdf"),
        (url_of("a.pdf"), "application/pdf"),
    ]


def test_a_warc_with_nothing_else_lists_its_data():
    assert [it.title for it in pages(response(url_of("a"), b"{}", "application/json"))] == ["a"]
