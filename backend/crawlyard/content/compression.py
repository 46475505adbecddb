"""Undoes Content-Encoding for reading. The archive keeps the bytes as served.

It reads all that Chromium reads: no gzip checksum counts, and bytes after the end are ignored.
It also reads a body that is not encoded although its label says so.
"""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import brotli
from isal import igzip_lib

GZIP_MAGIC = b"\x1f\x8b"
MAX_CODINGS = 10
DAMAGED = "Archived, but its compression is damaged, so it was not read to its end"
_STEP = 2**14
_PIECE = 2**16
_SLACK = 2**18
"""How much longer than its content an encoded body may be: zstd gives out whole blocks only."""
_FIRST_CREDIT, _STREAM_COST = 2**21, 512
"""In bytes of input. Beyond these, a decoder may read only as long as it gives output."""
_BROTLI_TAIL = 256
"""These last bytes go in one by one, because the library drops its output if any follow the end."""
_ZSTD_START = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


class Content(NamedTuple):
    """What could be read of a body."""

    data: bytes
    is_cut: bool = False
    """There is more than the limit."""
    is_damaged: bool = False

    def problem(self, limit: int) -> str | None:
        """What to report if this is not all of the body."""
        if self.is_cut:
            return f"Archived, but only its first {limit / 2**20:g} MiB were read"
        return DAMAGED if self.is_damaged else None


class _Damaged(Exception):
    """The encoded bytes are wrong, or end too soon."""


def read_content(chunks: Iterable[bytes], content_encoding: str, limit: int) -> Content:
    """Undoes a Content-Encoding, up to `limit` bytes. Damaged data gives what could be read."""
    codings = _codings(content_encoding)
    # Each layer has a limit of its own, since endless input need not give any output.
    content = _take(chunks, limit + (_SLACK if codings else 0))
    for left, undo in reversed(list(enumerate(codings))):
        inner = _take(_undone(undo, [content.data]), limit + (_SLACK if left else 0))
        is_damaged = content.is_damaged or (inner.is_damaged and not content.is_cut)
        content = Content(inner.data, content.is_cut or inner.is_cut, is_damaged)
    return content


def decompress(data: bytes, content_encoding: str, limit: int) -> bytes:
    """The bytes that `read_content` gives."""
    return read_content([data], content_encoding, limit).data


def decompressing(chunks: Iterator[bytes], content_encoding: str) -> Iterator[bytes]:
    """Undoes a Content-Encoding of a body that may not fit in memory. The reader sets the limit."""
    for undo in reversed(_codings(content_encoding)):
        chunks = _undone(undo, chunks)
    with suppress(_Damaged):
        yield from chunks


def is_encoded(content_encoding: str) -> bool:
    """Whether the header names any coding that is known, unlike `identity`, `none` or `utf-8`."""
    return bool(_codings(content_encoding))


def _take(chunks: Iterable[bytes], limit: int) -> Content:
    taken, size = [], 0
    try:
        for chunk in chunks:
            taken.append(chunk)
            if (size := size + len(chunk)) > limit:
                taken[-1] = chunk[: len(chunk) - (size - limit)]
                return Content(b"".join(taken), is_cut=True)
    except _Damaged:
        return Content(b"".join(taken), is_damaged=True)
    return Content(b"".join(taken))


class _Input:
    """Encoded bytes, which a decoder can look at before it takes them."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._steps = (it[at : at + _STEP] for it in chunks for at in range(0, len(it), _STEP))
        self._next = b""
        self._credit = _FIRST_CREDIT

    def peek(self, size: int) -> bytes:
        while len(self._next) < size and (step := next(self._steps, None)):
            self.spend(len(step))
            self._next += step
        return self._next[:size]

    def take(self, size: int = _STEP) -> bytes:
        taken = self.peek(size)
        self._next = self._next[size:]
        return taken

    def give_back(self, data: bytes) -> None:
        self._next = data + self._next

    def spend(self, cost: int) -> None:
        self._credit -= cost
        if self._credit < 0:
            raise _Damaged

    def earn(self, decoded: int) -> None:
        self._credit += 2 * decoded


_Decoder = Callable[[_Input], Iterator[bytes]]


def _undone(undo: _Decoder, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Undoes one coding. Input that goes on without giving output counts as damaged."""
    source = _Input(chunks)
    for piece in undo(source):
        source.earn(len(piece))
        yield piece


def _from_gzip(source: _Input) -> Iterator[bytes]:
    if source.peek(2) != GZIP_MAGIC:
        yield from _from_deflate(source) if _has_zlib_head(source) else _as_it_is(source)
    while source.peek(2) == GZIP_MAGIC:
        flags = int.from_bytes(source.take(10)[3:4])
        if flags & 4:
            source.take(int.from_bytes(source.take(2), "little"))
        for _name_or_comment in range((flags & 24).bit_count()):
            source.take(source.peek(_STEP).find(b"\0") + 1)
        source.take(flags & 2)
        yield from _inflated(source)
        source.take(8)


def _from_deflate(source: _Input) -> Iterator[bytes]:
    if source.peek(2) == GZIP_MAGIC:
        return _from_gzip(source)
    if not _has_zlib_head(source):  # Servers disagree on whether "deflate" has one.
        return _if_it_fits(_inflated, source)
    source.take(2)
    return _inflated(source)


def _has_zlib_head(source: _Input) -> bool:
    head = int.from_bytes(source.peek(2))
    return head & 0x8F20 == 0x0800 and head % 31 == 0


def _inflated(source: _Input) -> Iterator[bytes]:
    inflater = igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_DEFLATE)
    return _one_stream(inflater, igzip_lib.IsalError, source)


def _from_zstd(source: _Input) -> Iterator[bytes]:
    # Here, because it is seldom needed, and the sandbox's children start sooner without it.
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    if not _ZSTD_START.match(source.peek(4)):
        yield from _as_it_is(source)
    while _ZSTD_START.match(source.peek(4)):
        yield from _one_stream(zstd.ZstdDecompressor(), zstd.ZstdError, source)


def _one_stream(decoder: Any, error: Any, source: _Input) -> Iterator[bytes]:
    """Drives a decoder of the standard library's kind, and leaves what follows its end."""
    source.spend(_STREAM_COST)
    try:
        while not decoder.eof:
            data = source.take() if decoder.needs_input else b""
            piece = decoder.decompress(data, _PIECE)
            if not (data or piece or decoder.eof or source.peek(1)):
                raise _Damaged
            yield piece
    except error:
        raise _Damaged from None
    source.give_back(decoder.unused_data)


def _from_brotli(source: _Input) -> Iterator[bytes]:
    return _if_it_fits(_brotli_stream, source)


def _brotli_stream(source: _Input) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    while not decoder.is_finished():
        ahead = len(source.peek(_STEP + _BROTLI_TAIL))
        if not (data := source.take(max(1, ahead - _BROTLI_TAIL))):
            raise _Damaged
        try:
            piece = decoder.process(data, output_buffer_limit=_PIECE)
            while piece:
                yield piece
                if decoder.is_finished():
                    return
                piece = decoder.process(b"", output_buffer_limit=_PIECE)
        except brotli.error:
            raise _Damaged from None


def _if_it_fits(undo: _Decoder, source: _Input) -> Iterator[bytes]:
    """Undoes a coding that has no signature, unless the body is text that it cannot undo."""
    start = source.peek(_STEP)
    is_text = not BINARY.search(start)
    if is_text and _take(undo(_Input([start])), _SLACK).is_damaged:
        return _as_it_is(source)
    return undo(source)


def _as_it_is(source: _Input) -> Iterator[bytes]:
    is_binary = BINARY.search(source.peek(512))
    yield from iter(source.take, b"")
    if is_binary:
        raise _Damaged


_DECODERS: dict[str, _Decoder] = {
    "gzip": _from_gzip,
    "x-gzip": _from_gzip,
    "deflate": _from_deflate,
    "br": _from_brotli,
    "zstd": _from_zstd,
}


def _codings(content_encoding: str) -> list[_Decoder]:
    names = content_encoding.lower().replace(",", " ").split()
    return [_DECODERS[it] for it in names if it in _DECODERS][-MAX_CODINGS:]
