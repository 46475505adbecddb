"""Describes a WACZ file to a client, with a link that expires and needs no login."""

from datetime import datetime
from urllib.parse import urlencode
from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.clock import after, now
from crawlyard.domain.items.files import WaczFile
from crawlyard.keys import Keys
from crawlyard.protocol.wire import Timestamp, WireModel


class FileOut(WireModel):
    name: str
    path: str
    hash: str
    size: int
    crawl_id: str
    num_replicas: int = 0
    expire_at: Timestamp


def signed_path(
    platform: Platform, org_id: UUID, file_id: UUID, name: str, published_in: UUID | None = None
) -> tuple[str, datetime]:
    """A visitor's link names the collection, and works only while that publishes the file."""
    expiry = after(platform.settings.file_url_lifetime_seconds)
    expires = int(expiry.timestamp())
    signature = platform.keys.sign("file-link", _link(org_id, file_id, published_in, expires))
    query = {"collection": published_in} if published_in else {}
    signed = urlencode({**query, "expires": expires, "signature": signature})
    return f"/data/{org_id}/{file_id}/{name}?{signed}", expiry


def file_out(platform: Platform, file: WaczFile, published_in: UUID | None = None) -> FileOut:
    path, expiry = signed_path(platform, file.org_id, file.id, file.name, published_in)
    return FileOut(
        name=file.name,
        path=path,
        hash=file.sha256,
        size=file.size,
        crawl_id=file.item_id,
        expire_at=expiry,
    )


def link_is_valid(
    keys: Keys, org_id: UUID, file_id: UUID, published_in: UUID | None, expires: int, signature: str
) -> bool:
    signed = keys.verify("file-link", _link(org_id, file_id, published_in, expires), signature)
    return signed and now().timestamp() <= expires


def _link(org_id: UUID, file_id: UUID, published_in: UUID | None, expires: int) -> str:
    return f"{org_id}/{file_id}/{published_in or 'members'}/{expires}"
