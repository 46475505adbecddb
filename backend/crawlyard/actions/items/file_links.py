"""Describes a WACZ file to a client, with a link that expires and needs no login."""

from datetime import datetime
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


def signed_path(platform: Platform, org_id: UUID, file_id: UUID, name: str) -> tuple[str, datetime]:
    expiry = after(platform.settings.file_url_lifetime_seconds)
    expires = int(expiry.timestamp())
    signature = platform.keys.sign("file-link", f"{org_id}/{file_id}/{expires}")
    return f"/data/{org_id}/{file_id}/{name}?expires={expires}&signature={signature}", expiry


def file_out(platform: Platform, file: WaczFile) -> FileOut:
    path, expiry = signed_path(platform, file.org_id, file.id, file.name)
    return FileOut(
        name=file.name,
        path=path,
        hash=file.sha256,
        size=file.size,
        crawl_id=file.item_id,
        expire_at=expiry,
    )


def link_is_valid(keys: Keys, org_id: UUID, file_id: UUID, expires: int, signature: str) -> bool:
    signed = keys.verify("file-link", f"{org_id}/{file_id}/{expires}", signature)
    return signed and now().timestamp() <= expires
