"""Each Content-Encoding, and the ways in which servers get one wrong."""

import gzip
import io
import sys
import zlib

import brotli

from tests.differential.cases import PAGE, Case, response

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

GZIPPED = gzip.compress(PAGE)
SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18\x03\0\0\0abc"


def encoded(name, body, *labels):
    return Case(name, response(body, *(b"Content-Encoding: " + it for it in labels)))


def with_a_file_name(data):
    with gzip.GzipFile("index.html", "wb", fileobj=(packed := io.BytesIO())) as file:
        file.write(data)
    return packed.getvalue()


CASES = [
    encoded("zstd", zstd.compress(PAGE), b"zstd"),
    encoded(
        "zstd in several frames",
        zstd.compress(PAGE[:40]) + SKIPPABLE_FRAME + zstd.compress(PAGE[40:]),
        b"zstd",
    ),
    encoded("brotli", brotli.compress(PAGE), b"br"),
    encoded("brotli and more bytes", brotli.compress(PAGE) + b"\n<!-- cached -->", b"br"),
    encoded("deflate", zlib.compress(PAGE), b"deflate"),
    encoded("raw deflate", zlib.compress(PAGE, wbits=-15), b"deflate"),
    encoded("x-gzip with a file name", with_a_file_name(PAGE), b"x-gzip"),
    encoded("upper case", GZIPPED, b"GZIP"),
    encoded("gzip and more bytes", GZIPPED + b"\n<!-- cached -->", b"gzip"),
    encoded("gzip with a wrong checksum", GZIPPED[:-8] + bytes(8), b"gzip"),
    encoded("gzip without its last bytes", GZIPPED[:-8], b"gzip"),
    encoded("gzip and a second member", GZIPPED + gzip.compress(b"<!-- cached -->"), b"gzip"),
    encoded("two in one header", brotli.compress(GZIPPED), b"gzip, br"),
    encoded("two in two headers", gzip.compress(GZIPPED), b"gzip", b"gzip"),
    encoded("identity", PAGE, b"identity"),
    encoded("none", PAGE, b"none"),
    encoded("a charset in its place", PAGE, b"UTF-8"),
]
