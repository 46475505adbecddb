"""Writes WARC 1.1 records, each as its own gzip member.

A record's header states its digests, so a body is hashed first and written in a second pass.
Between the two, the caller knows the payload's digest and has written nothing yet.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from uuid import uuid4

from isal import isal_zlib

from crawlyard.archive.parts import RecordParts, write_in_parts
from crawlyard.clock import iso_millis

GZIP = 31


@dataclass(slots=True)
class Exchange:
    """One HTTP request and its response. The heads end with their empty line."""

    url: str
    started: datetime
    ip_address: str | None
    request_head: bytes
    response_head: bytes
    truncated: str | None = None
    method: str = "GET"
    request_body: bytes = b""
    request_query: str = ""
    """The body, in the form in which it is indexed."""
    is_redacted: bool = False
    """Whether that differs from what the page sent, and so from what it will send in replay."""
    protocol: str | None = None
    """The one that was spoken, if it is not the HTTP/1 in which the heads are written."""
    metadata: dict[str, object] | None = None
    """What a player is told beside the response, such as the page's local storage."""


@dataclass(slots=True, frozen=True)
class Digests:
    """What a response record's header says about its content."""

    payload: str
    block: str
    block_length: int


@dataclass(slots=True, frozen=True)
class Written:
    """The compressed sizes of an exchange, whose response record comes before its request."""

    response_length: int
    total_length: int
    parts: RecordParts | None = None


def hash_response(exchange: Exchange, body: Iterable[bytes]) -> Digests:
    payload, block = hashlib.sha256(), hashlib.sha256(exchange.response_head)
    length = len(exchange.response_head)
    for chunk in body:
        payload.update(chunk)
        block.update(chunk)
        length += len(chunk)
    return Digests(f"sha256:{payload.hexdigest()}", f"sha256:{block.hexdigest()}", length)


def write_exchange(
    write: Callable[[bytes], object],
    exchange: Exchange,
    body: Iterable[bytes],
    digests: Digests,
    *,
    in_parts: bool = False,
) -> Written:
    """Writes a response record and its request record. `body` is what `digests` were made of."""
    response_id = new_id()
    response = {
        "WARC-Type": "response",
        "WARC-Record-ID": response_id,
        "WARC-Target-URI": exchange.url,
        "WARC-Date": iso_millis(exchange.started),
        "WARC-IP-Address": exchange.ip_address,
        "WARC-Protocol": exchange.protocol,
        "WARC-Truncated": exchange.truncated,
        "WARC-JSON-Metadata": as_field(exchange.metadata),
        "WARC-Payload-Digest": digests.payload,
        "WARC-Block-Digest": digests.block,
        "Content-Type": "application/http; msgtype=response",
    }
    head = record_head(response, digests.block_length) + exchange.response_head
    parts = write_in_parts(write, head, body) if in_parts else None
    length = parts.whole.length if parts else _write_member(write, head, body)
    write(request := isal_zlib.compress(request_record(exchange, response_id), 1, GZIP))
    return Written(length, length + len(request), parts)


def request_record(exchange: Exchange, response_id: str) -> bytes:
    """Gives an exchange's request record, not yet compressed."""
    fields: dict[str, str | None] = {
        "WARC-Type": "request",
        "WARC-Record-ID": new_id(),
        "WARC-Target-URI": exchange.url,
        "WARC-Date": iso_millis(exchange.started),
        "WARC-Concurrent-To": response_id,
        "Content-Type": "application/http; msgtype=request",
    }
    return _small_record(fields, exchange.request_head + exchange.request_body)


def resource_head(
    uri: str, date: datetime, mime: str, content: bytes, metadata: dict[str, object] | None = None
) -> tuple[bytes, str]:
    """Gives the header for content that was made rather than fetched, and the content's digest."""
    digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
    fields: dict[str, str | None] = {
        "WARC-Type": "resource",
        "WARC-Record-ID": new_id(),
        "WARC-Target-URI": uri,
        "WARC-Date": iso_millis(date),
        "WARC-Payload-Digest": digest,
        "WARC-JSON-Metadata": as_field(metadata),
        "Content-Type": mime,
        "WARC-Block-Digest": digest,
    }
    return record_head(fields, len(content)), digest


def resource_record(
    uri: str, date: datetime, mime: str, content: bytes, metadata: dict[str, object] | None = None
) -> tuple[bytes, str]:
    """Encodes such content. Returns the record and its digest."""
    head, digest = resource_head(uri, date, mime, content, metadata)
    return isal_zlib.compress(head + content + b"\r\n\r\n", 1, GZIP), digest


def warcinfo(filename: str, created: datetime, fields: dict[str, str]) -> bytes:
    """Encodes the record with which a WARC begins."""
    lines = {"format": "WARC File Format 1.1", **fields}
    block = "".join(f"{name}: {' '.join(value.split())}\r\n" for name, value in lines.items())
    record = _small_record(
        {
            "WARC-Type": "warcinfo",
            "WARC-Record-ID": new_id(),
            "WARC-Date": iso_millis(created),
            "WARC-Filename": filename,
            "Content-Type": "application/warc-fields",
        },
        block.encode(),
    )
    return isal_zlib.compress(record, 1, GZIP)


def as_field(metadata: dict[str, object] | None) -> str | None:
    return json.dumps(metadata) if metadata else None  # In ASCII, which every reader takes.


def new_id() -> str:
    return f"<urn:uuid:{uuid4()}>"


def record_head(fields: dict[str, str | None], length: int) -> bytes:
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value)
    return f"WARC/1.1\r\n{lines}Content-Length: {length}\r\n\r\n".encode()


def _small_record(fields: dict[str, str | None], block: bytes) -> bytes:
    fields["WARC-Block-Digest"] = f"sha256:{hashlib.sha256(block).hexdigest()}"
    return record_head(fields, len(block)) + block + b"\r\n\r\n"


def _write_member(write: Callable[[bytes], object], head: bytes, chunks: Iterable[bytes]) -> int:
    compressor, length = isal_zlib.compressobj(2, isal_zlib.DEFLATED, GZIP), 0
    for chunk in chain([head], chunks, [b"\r\n\r\n"]):
        write(packed := compressor.compress(chunk))
        length += len(packed)
    write(packed := compressor.flush())
    return length + len(packed)
