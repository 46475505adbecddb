"""Describes a WACZ file to a client, with a link that expires and needs no login."""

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


def file_out(platform: Platform, file: WaczFile) -> FileOut:
    expiry = after(platform.settings.file_url_lifetime_seconds)
    expires = int(expiry.timestamp())
    signature = platform.keys.sign("file-link", f"{file.org_id}/{file.id}/{expires}")
    return FileOut(
        name=file.name,
        path=f"/data/{file.org_id}/{file.id}/{file.name}?expires={expires}&signature={signature}",
        hash=file.sha256,
        size=file.size,
        crawl_id=file.item_id,
        expire_at=expiry,
    )


def link_is_valid(keys: Keys, org_id: UUID, file_id: UUID, expires: int, signature: str) -> bool:
    signed = keys.verify("file-link", f"{org_id}/{file_id}/{expires}", signature)
    return signed and now().timestamp() <= expires
