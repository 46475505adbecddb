"""The layouts of thin objects and remnants, shared parts, and the rules for validators."""

import gzip
import zlib
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlyard.archive.parts import PartDeflater, Shareable, write_in_parts
from crawlyard.archive.thin import Extent, FileMap, KeptRanges
from crawlyard.archive.validators import conditions_for, confirms, fields_of, updated, variant_of

SMALL = st.integers(0, 40)
OLD, NEW = "Mon, 01 Jan 2024 00:00:00 GMT", "Tue, 02 Jan 2024 00:00:00 GMT"


def fields(*lines):
    return fields_of("\r\n".join(["HTTP/1.1 200 OK", *lines, "", ""]).encode())


@given(st.lists(st.tuples(SMALL, st.integers(0, 2), SMALL, st.integers(1, 40))), SMALL, SMALL)
def test_a_map_gives_back_the_place_of_every_byte(holes, start, count):
    ids, places, kept = [uuid4() for _ in range(3)], [], 0
    written = FileMap(ids[0])
    for gap, number, offset, length in holes:
        places += [(ids[0], kept + it) for it in range(gap)]
        written.add_hole(len(places), [Extent(ids[number], offset, length)])
        places += [(ids[number], offset + it) for it in range(length)]
        kept += gap
    extents = FileMap.from_bytes(written.to_bytes()).extents(start, start + count)
    found = [(lender, offset + it) for lender, offset, length in extents for it in range(length)]
    assert found == places[start : start + count]


@given(st.lists(st.tuples(SMALL, st.integers(1, 9))), SMALL, st.integers(1, 9))
def test_a_remnant_has_exactly_what_is_needed(needed, offset, length):
    remnant = sorted({start + it for start, count in needed for it in range(count)})
    kept = KeptRanges.from_bytes(KeptRanges(needed).to_bytes())
    wanted, place = list(range(offset, offset + length)), kept.place_of(offset, length)
    assert kept.size == len(remnant)
    if set(wanted) <= set(remnant):
        assert remnant[place : place + length] == wanted
    else:
        assert place is None


@given(st.binary(), st.binary(), st.binary())
def test_a_payload_has_the_same_bytes_after_any_head(one, other, payload):
    shared = set()
    for head in (one, other):
        part = write_in_parts((written := []).append, head, [payload]).payload
        record = b"".join(written)
        assert gzip.decompress(record) == head + payload + b"\r\n\r\n"
        shared.add(record[part.offset : part.offset + part.length])
    assert len(shared) == 1


@given(st.lists(st.tuples(st.sampled_from([b"", b"otter", b"otter" * 99]), st.booleans())))
def test_a_text_inflates_alone_and_within_its_list(chunks):
    deflater = PartDeflater(0, (parts := []).append)
    packed = b"".join(deflater.compress(Shareable(it) if apart else it) for it, apart in chunks)
    assert zlib.decompress(packed + deflater.flush(), -15) == b"".join(it for it, _ in chunks)
    alone = [zlib.decompressobj(-15).decompress(packed[at : at + size]) for at, size, _ in parts]
    assert alone == [it for it, apart in chunks if apart]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (['ETag: W/"a"'], {"If-None-Match": 'W/"a"'}),
        ([f"Last-Modified: {OLD}", f"Date: {NEW}"], {"If-Modified-Since": OLD}),
        ([f"Last-Modified: {NEW}", f"Date: {NEW}"], {}),
        (["Last-Modified: yesterday", f"Date: {NEW}"], {}),
        (['ETag: "a"', "Vary: *"], {}),
        (['ETag: "a"', "Cache-Control: No-Store"], {}),
        (['ETag: "é"'], {}),
    ],
)
def test_only_sound_validators_are_sent(lines, expected):
    assert conditions_for(fields(*lines)) == expected


@pytest.mark.parametrize(
    ("header", "lines", "counts"),
    [
        ("Cookie", [], False),
        ("Cookie", ["Vary: Accept", "Vary: COOKIE"], True),
        ("Cookie", ["Cache-Control: private"], True),
        ("Referer", [], False),
        ("Authorization", [], True),
        ("Accept-Language", [], True),
        ("X-Api-Key", [], True),
    ],
)
def test_which_request_headers_make_another_variant(header, lines, counts):
    one, other = (variant_of([(header, it)], fields(*lines)) for it in "ab")
    assert (one != other) == counts


def test_a_304_renews_the_head_but_not_what_belongs_to_the_body():
    stored = fields('ETag: W/"a-gzip"', "Content-Type: text/html", "X-Request-Id: 1", "Link: <a>")
    answer = fields('ETag: "a"', "Content-Length: 0", "Content-Type: text/plain", "Set-Cookie: b")
    assert confirms(stored, answer)
    assert not confirms(stored, fields('ETag: "b"'))
    assert updated(stored, answer) == fields(
        "Content-Type: text/html", "Link: <a>", 'ETag: "a"', "Set-Cookie: b"
    )
