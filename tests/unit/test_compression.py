"""Content-Encoding beyond what tests/differential asks Chromium: size, damage and false labels."""

import gzip
import random
import zlib
from itertools import chain, repeat

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlyard.content.compression import Content, decompressing, read_content
from tests.differential.tables.encodings import zstd

LONG = random.Random(1).randbytes(200_000).hex().encode() + b" " * 300_000
PACKED = {
    "gzip": gzip.compress(LONG, 1),
    "deflate": zlib.compress(LONG, 1, wbits=-15),
    "br": brotli.compress(LONG, quality=1),
    "zstd": zstd.compress(LONG),
}


@pytest.mark.parametrize("coding", PACKED)
def test_a_long_body_is_read_in_pieces_or_up_to_a_limit(coding):
    packed = PACKED[coding]
    pieces = (packed[at : at + 999] for at in range(0, len(packed), 999))
    assert b"".join(decompressing(pieces, coding)) == LONG
    assert read_content([packed], coding, len(LONG)) == Content(LONG)
    assert read_content([packed], coding, 10) == Content(LONG[:10], is_cut=True)


@pytest.mark.parametrize("coding", PACKED)
def test_a_body_that_ends_too_soon_gives_its_start_and_is_called_damaged(coding):
    content = read_content([PACKED[coding][:150_000]], coding, len(LONG))
    assert (content.is_damaged, content.data[:1000]) == (True, LONG[:1000])


@pytest.mark.parametrize("coding", PACKED)
@pytest.mark.parametrize("text", [b"", b"<!doctype html><p>Plain", b"\n<html>", b"body { top: 0 }"])
def test_text_under_a_false_label_is_read_as_it_is(coding, text):
    assert read_content([text], coding, 100) == Content(text)


@given(st.sampled_from(list(PACKED)), st.integers(0, 20), st.binary(max_size=50))
def test_any_bytes_can_be_read(coding, sound, rest):
    assert len(read_content([PACKED[coding][:sound] + rest], coding, 100).data) <= 100


def test_input_that_gives_no_output_is_not_read_for_ever():
    for coding, pack in {"gzip": gzip.compress, "zstd": zstd.compress}.items():
        endless = chain([pack(b"start")], repeat(pack(b"") * 100))
        assert b"".join(decompressing(endless, coding)) == b"start"
    empty_blocks = repeat(b"\x00\x00\x00\xff\xff" * 1000)
    assert b"".join(decompressing(empty_blocks, "deflate")) == b""
    many = gzip.compress(LONG[:400]) * 10_000
    assert read_content([many], "gzip", 2**24) == Content(LONG[:400] * 10_000)
