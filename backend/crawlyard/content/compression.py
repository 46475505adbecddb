"""Undoes Content-Encoding for reading. The archive keeps the bytes as served."""

import zlib
from contextlib import suppress

import brotli

GZIP_MAGIC = b"\x1f\x8b"
_STEP = 2**14


def decompress(data: bytes, content_encoding: str, limit: int) -> bytes:
    """At most `limit` bytes. Damaged data gives what could be read, as in a browser."""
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
