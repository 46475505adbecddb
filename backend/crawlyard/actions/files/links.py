"""Describes a WACZ file to a client, with a link that expires and needs no login."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlencode
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.clock import after, now
from crawlyard.domain.items.files import FileStore, Problem, WaczFile, describe_damage
from crawlyard.domain.items.item import Item
from crawlyard.errors import Forbidden
from crawlyard.keys import Keys
from crawlyard.protocol.wire import Timestamp, WireModel
from crawlyard.settings import Settings


class FileOut(WireModel):
    name: str
    path: str
    hash: str
    size: int
    crawl_id: str
    num_replicas: int = 0
    from_dependency: bool = False
    expire_at: Timestamp


class DamagedFile(WireModel):
    name: str
    problem: Problem
    message: str
    found: Timestamp


@dataclass(frozen=True)
class Holder:
    """Whom a link was given to, and so what it ends with. With neither field, the organisation."""

    member: UUID | None = None
    """A user or an API key, whose link ends with their access."""
    collection: UUID | None = None
    """What a visitor came to see. The link ends when that no longer publishes the file."""

    @classmethod
    def of(cls, actor: Actor) -> "Holder":
        return cls(member=actor.user_id)


ORGANISATION = Holder()


@dataclass
class FileLinks:
    _keys: Keys
    _settings: Settings
    _files: FileStore

    def signed_query(self, subject: str, holder: Holder) -> tuple[str, datetime]:
        """The query that makes a link to `subject` work, and when it expires."""
        expiry = after(self._settings.file_url_lifetime_seconds)
        expires = int(expiry.timestamp())
        signature = self._keys.sign("file-link", _signed_text(subject, holder, expires))
        named = {name: it for name, it in vars(holder).items() if it}
        return urlencode({**named, "expires": expires, "signature": signature}), expiry

    def signed_path(
        self, org_id: UUID, file_id: UUID, name: str, holder: Holder
    ) -> tuple[str, datetime]:
        query, expiry = self.signed_query(f"{org_id}/{file_id}", holder)
        return f"/data/{org_id}/{file_id}/{name}?{query}", expiry

    def file_out(self, file: WaczFile, holder: Holder) -> FileOut:
        path, expiry = self.signed_path(file.org_id, file.id, file.name, holder)
        return FileOut(
            name=file.name,
            path=path,
            hash=file.sha256,
            size=file.size,
            crawl_id=file.item_id,
            expire_at=expiry,
        )

    async def damaged_files(self, items: Iterable[Item]) -> dict[str, list[DamagedFile]]:
        """By the item's id. An item that has none gives an empty list."""
        found = defaultdict(list)
        for item in (it for it in items if it.was_damaged):
            for file in await self._files.of_item(item.org_id, item.id):
                if damage := file.damage:
                    message = describe_damage(file.name, damage.problem)
                    found[item.id].append(
                        DamagedFile(name=file.name, message=message, **vars(damage))
                    )
        return found


def check_signature(keys: Keys, subject: str, holder: Holder, expires: int, signature: str) -> None:
    signed = keys.verify("file-link", _signed_text(subject, holder, expires), signature)
    if not signed or now().timestamp() > expires:
        raise Forbidden("invalid_signature", "This link is not valid, or has expired.")


def _signed_text(subject: str, holder: Holder, expires: int) -> str:
    return f"{subject}/{holder.member}/{holder.collection}/{expires}"
