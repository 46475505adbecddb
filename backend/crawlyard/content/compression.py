"""Undoes Content-Encoding for reading. The archive keeps the bytes as served."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import brotli

GZIP_MAGIC = b"\x1f\x8b"
_STEP = 2**14
_PIECE = 2**20


def decompress(data: bytes, content_encoding: str, limit: int) -> bytes:
    """Undoes a Content-Encoding, up to `limit` bytes.

    Damaged data gives what could be read, as in a browser.
    """
    for coding in reversed(content_encoding.lower().replace(",", " ").split()):
        if coding in ("gzip", "x-gzip") and data.startswith(GZIP_MAGIC):
            data = _inflate(data, 31, limit)
        elif coding == "deflate":
            # Servers disagree on whether "deflate" has a zlib header.
            data = _inflate(data, 15, limit) or _inflate(data, -15, limit)
        elif coding == "br":
            with suppress(brotli.error):
                data = brotli.Decompressor().process(data, output_buffer_limit=limit)
    return data[:limit]


def decompressing(chunks: Iterator[bytes], content_encoding: str) -> Iterator[bytes]:
    """Undoes a Content-Encoding of a body that may not fit in memory. The reader sets the limit."""
    for coding in reversed(content_encoding.lower().replace(",", " ").split()):
        if coding == "br":
            chunks = _from_brotli(chunks)
        elif coding in ("gzip", "x-gzip", "deflate"):
            chunks = _from_zlib(chunks, coding)
    return chunks


def _from_brotli(chunks: Iterator[bytes]) -> Iterator[bytes]:
    decompressor = brotli.Decompressor()
    with suppress(brotli.error):
        for chunk in chunks:
            piece = decompressor.process(chunk, output_buffer_limit=_PIECE)
            while piece:
                yield piece
                piece = decompressor.process(b"", output_buffer_limit=_PIECE)


def _from_zlib(chunks: Iterator[bytes], coding: str) -> Iterator[bytes]:
    first = next(filter(None, chunks), b"")
    chunks = chain([first], chunks)
    if coding != "deflate" and not first.startswith(GZIP_MAGIC):
        yield from chunks
        return
    window = 31 if coding != "deflate" else 15 if _inflate(first, 15, 1) else -15
    inflater = zlib.decompressobj(window)
    with suppress(zlib.error):
        for pending in chunks:
            while pending:
                if inflater.eof:
                    inflater = zlib.decompressobj(window)
                yield inflater.decompress(pending, _PIECE)
                pending = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        yield inflater.flush()


def _inflate(data: bytes, window: int, limit: int) -> bytes:
    output = bytearray()
    inflater = zlib.decompressobj(window)
    with suppress(zlib.error):
        for start in range(0, len(data), _STEP):
            pending = data[start : start + _STEP]
            while pending and len(output) < limit:
                if inflater.eof:
                    inflater = zlib.decompressobj(window)
                output += inflater.decompress(pending, limit - len(output))
                pending = inflater.unused_data
    return bytes(output)
