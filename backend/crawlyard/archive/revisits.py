"""Writes a capture as a revisit of an earlier record, and joins the two again.

A copy of that original is **carried** right before its revisit, so every segment and every WACZ
replays alone. Sealing leaves the copy out of storage where another file has it.
"""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from crawlyard.archive.page_lists import parse_time
from crawlyard.archive.records import MAX_HEAD_BYTES, HttpHead, Record, media_type
from crawlyard.archive.untrusted import BadArchive
from crawlyard.archive.warc import Exchange, as_field, new_id, record_head, request_record
from crawlyard.clock import iso_millis

_PROFILES = "http://netpreserve.org/warc/1.1/revisit/"
_OF_A_REVISIT = ("warc-refers-to", "warc-profile", "warc-truncated", "warc-block-digest")


@dataclass(frozen=True, slots=True)
class OriginalHead:
    """What an earlier record says about itself."""

    id: str
    url: str
    date: str
    time: datetime
    digest: str
    mime: str
    metadata: str | None
    http: HttpHead | None

    @classmethod
    def of(cls, record: Record, start: bytes) -> "OriginalHead":
        """`start` is the beginning of the record's block."""
        fields, http = record.fields, record.http_head(start)
        date = fields.get("warc-date", "")
        if (time := parse_time(date)) is None:
            raise BadArchive(f"{record} has no date")
        return cls(
            id=fields.get("warc-record-id", ""),
            url=record.url,
            date=date,
            time=time,
            digest=fields.get("warc-payload-digest", ""),
            mime=media_type(http.get("content-type") if http else fields.get("content-type", "")),
            metadata=fields.get("warc-json-metadata"),
            http=http,
        )


def is_worth_recalling(uri: str) -> bool:
    """Of what a browser makes, only a page's info differs each time."""
    return uri.startswith("urn:") and not uri.startswith("urn:pageinfo:")


def can_be_original(record: Record) -> bool:
    is_made = record.type == "resource" and is_worth_recalling(record.url)
    return (is_made or record.type == "response") and "warc-truncated" not in record.fields


def revisit_records(
    exchange: Exchange, original: OriginalHead, *, was_not_modified: bool
) -> tuple[bytes, bytes]:
    """Encodes a response whose payload `original` has, and its request."""
    record_id = new_id()
    profile = "server-not-modified" if was_not_modified else "identical-payload-digest"
    fields = _fields(record_id, exchange.started, original, profile) | {
        "WARC-IP-Address": exchange.ip_address,
        "WARC-Protocol": exchange.protocol,
        "WARC-Truncated": None if was_not_modified else "length",
        "WARC-JSON-Metadata": as_field(exchange.metadata),
        "Content-Type": "application/http; msgtype=response",
    }
    head = exchange.response_head
    revisit = record_head(fields, len(head)) + head + b"\r\n\r\n"
    return _packed(revisit), _packed(request_record(exchange, record_id))


def resource_revisit(date: datetime, original: OriginalHead) -> bytes:
    """Encodes something that was made, such as a screenshot, and came out as it did before."""
    fields = _fields(new_id(), date, original, "identical-payload-digest")
    return _packed(record_head(fields, 0) + b"\r\n\r\n")


def joined(revisit: Record, open_original: Callable[[], Record]) -> Iterator[bytes]:
    """Yields the record that a revisit stands for, with nothing of its original but the payload."""
    own_head, original = revisit.read(MAX_HEAD_BYTES), open_original()
    start = original.read(MAX_HEAD_BYTES)
    skipped = http.length if (http := original.http_head(start)) else 0
    replaced = (*_OF_A_REVISIT, "warc-type", "content-")
    lines = revisit.head.rstrip().split(b"\r\n")
    kept = [it for it in lines if not it.decode("latin-1").lower().startswith(replaced)]
    added = (
        f"WARC-Type: {original.type}\r\nContent-Type: {original.fields.get('content-type')}\r\n"
        f"Content-Length: {len(own_head) + original.length - skipped}\r\n\r\n"
    )
    head = b"\r\n".join([*kept, added.encode()])
    return chain([head, own_head, start[skipped:]], original.rest())


def _fields(
    record_id: str, date: datetime, original: OriginalHead, profile: str
) -> dict[str, str | None]:
    return {
        "WARC-Type": "revisit",
        "WARC-Record-ID": record_id,
        "WARC-Target-URI": original.url,
        "WARC-Date": iso_millis(date),
        "WARC-Profile": _PROFILES + profile,
        "WARC-Refers-To": original.id,
        "WARC-Refers-To-Target-URI": original.url,
        "WARC-Refers-To-Date": original.date,
        "WARC-Payload-Digest": original.digest,
    }


def _packed(record: bytes) -> bytes:
    """These small records are most of what a recrawl stores, and zlib packs them tighter."""
    compressor = zlib.compressobj(wbits=16 + 12, memLevel=4)  # Small tables are quick to set up.
    return compressor.compress(record) + compressor.flush()
