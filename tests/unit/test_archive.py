import gzip
import hashlib
import io
import json
import zipfile
import zlib
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stream_zip import CRC32IntegrityError

from crawlyard.archive import cdxj
from crawlyard.archive.multi_wacz import InnerWacz, Span, cut, lay_out
from crawlyard.archive.segment import SegmentWriter
from crawlyard.archive.wacz import Description, StoredSegment, pack
from tests.support.archives import Wacz
from tests.support.segments import add_response

NOW = datetime(2026, 1, 2, 3, 4, 5, 678000, UTC)


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://www.Example.com/A?b=2&a=1#x", "com,example)/a?a=1&b=2"),
        ("http://www2.a.test:8080/", "test,a:8080)/"),
        ("http://wwwx.a.test/p?", "test,a,wwwx)/p"),
        ("http://127.0.0.1:81/x%2Fy", "1,0,0,127:81)/x%2fy"),
        ("http://[::1]:81/", "[::1]:81)/"),
        ("urn:text:http://a.test/", "urn:text:http://a.test/"),
    ],
)
def test_lookup_keys_are_the_players(url, key):
    assert cdxj.lookup_key(url) == key


def segment(folder, urls, dropped=()):
    writer = SegmentWriter(folder)
    for url in urls:
        add_response(writer, url, url.encode(), NOW)
        writer.add_page({"id": url, "url": url, "ts": "2026-01-02T03:04:05Z", "text": "x" * 5000})
    layout = writer.close()
    data = bytearray(b"".join(writer.read_part(0)))
    return StoredSegment(layout, lambda start, stop: iter([bytes(data[start:stop])]), dropped), data


def test_segments_join_into_a_valid_wacz_even_when_the_index_spills_to_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(cdxj, "SORT_BYTES", 10_000)
    urls = [f"http://a.test/{number * 7919 % 700}" for number in range(700)]
    segments = [segment(tmp_path, urls[:400])[0], segment(tmp_path, urls[399:], {urls[399]})[0]]
    wacz = Wacz(b"".join(pack(segments, [b'{"message": "hi"}\n'], Description("Test", NOW))))

    wacz.validate(tmp_path)
    assert sorted(page["url"] for page in wacz.pages) == sorted(urls)
    assert all(capture.body == capture.url.encode() for capture in wacz.captures)
    for stored in ("archive/Test.warc.gz", "indexes/index.cdx.gz"):
        assert wacz.zip.getinfo(stored).compress_type == zipfile.ZIP_STORED
    blocks = wacz.zip.read("indexes/index.cdx.gz")
    meta, *pointers = wacz.zip.read("indexes/index.idx").splitlines()
    assert (meta[:8], len(pointers)) == (b"!meta 0 ", 3)
    for pointer in pointers:
        key, timestamp, place = pointer.split(b" ", 2)
        place = json.loads(place)
        block = blocks[place["offset"] :][: place["length"]]
        assert gzip.decompress(block).startswith(key + b" 20260102030405678 ")
        assert (timestamp, place["digest"][7:]) == (
            b"20260102030405678",
            hashlib.sha256(block).hexdigest(),
        )


def test_bytes_that_changed_in_storage_are_not_sealed(tmp_path):
    stored, data = segment(tmp_path, ["http://a.test/"])
    data[20] ^= 1
    with pytest.raises(CRC32IntegrityError):
        b"".join(pack([stored], [], Description("test", NOW)))


@given(
    st.lists(st.binary(max_size=50), min_size=1, max_size=3),
    st.integers(0, 1500),
    st.integers(0, 1500),
)
def test_any_range_of_a_multi_wacz_is_that_part_of_the_whole(contents, start, length):
    files = [
        InnerWacz(f"é{n}.wacz", str(n), len(it), zlib.crc32(it), "")
        for n, it in enumerate(contents)
    ]

    def joined(pieces):
        return b"".join(
            contents[int(it.key)][it.start : it.stop] if isinstance(it, Span) else it
            for it in pieces
        )

    pieces = lay_out(files, {})
    whole = joined(pieces)
    assert [zipfile.ZipFile(io.BytesIO(whole)).read(file.name) for file in files] == contents
    assert joined(cut(pieces, start, start + length)) == whole[start : start + length]
