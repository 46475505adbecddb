"""Which responses get a plain copy for the player, and that a public copy keeps its precedence."""

from types import SimpleNamespace

import pytest

from crawlyard.archive.index import moved_line
from crawlyard.capture.readable_copy import readable_copy


def served_as_html(body):
    return SimpleNamespace(
        needs_hls_player=False,
        status=200,
        exchange=SimpleNamespace(method="GET"),
        body=SimpleNamespace(size=len(body), chunks=lambda: [body]),
        fields=[(b"Content-Type", b"text/html")],
        mime="text/html",
        content_type="text/html",
        content_encoding="",
        content=lambda limit: body[:limit],
    )


@pytest.mark.parametrize("start", [b"PK\x03\x04", b"wOF2\x00\x01", b"\x00\x00\x01\x00"])
def test_a_download_with_a_careless_label_is_not_transcoded(start):
    assert readable_copy(served_as_html(start + bytes(range(256)) * 4)) is None


def test_a_page_in_utf_16_gets_one():
    assert readable_copy(served_as_html("<p>Grüße".encode("utf-16"))).content == "<p>Grüße".encode()


def test_a_moved_index_line_is_still_the_readable_one():
    line = b'test,a)/ 20270101000000 {"readable": true, "url": "http://a.test/"}'
    assert b'{"readable":true,' in moved_line(line, "data.warc.gz", 0, 1)
