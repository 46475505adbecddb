"""Makes an item of uploaded files: receive them, unpack them, and only then record them."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal
from uuid import UUID, uuid4
from weakref import WeakValueDictionary

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.files.stored import StoredFiles
from crawlyard.actions.items.deletion import check_may_delete
from crawlyard.actions.items.progress import ItemProgress
from crawlyard.actions.quotas import StorageQuota
from crawlyard.actions.thread_bridge import ThreadBridge
from crawlyard.actions.uploads.intakes import IntakeService
from crawlyard.actions.uploads.objects import Pieces, UploadObjects
from crawlyard.actions.uploads.ocr import UploadOcr
from crawlyard.actions.uploads.unpacker import Unpacked, Unpacker
from crawlyard.actions.webhooks import Webhooks
from crawlyard.archive.untrusted import BadArchive
from crawlyard.clock import iso_seconds, now
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.intakes import Intake, IntakeStore
from crawlyard.domain.items.item import Item, Stats, UploadDamage
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.pages.summaries import PageSummaries
from crawlyard.errors import Conflict, Invalid
from crawlyard.protocol.states import State
from crawlyard.settings import Settings
from crawlyard.storage.locations import Storages

UPLOADS_PER_ORG = 3
"""Each upload holds some megabytes, so further ones wait with their bodies unread."""


@dataclass(frozen=True, kw_only=True)
class NewUpload:
    action: Literal["upload_stream", "upload_form"]
    """How it is sent, which the audit log says."""
    name: str | None
    description: str | None
    tags: list[str]
    collection_ids: list[UUID]
    ocr: bool | None = None
    """None leaves it to whether the server has OCR."""
    ocr_language: str | None = None
    replace_id: str | None = None
    declared_size: int = 0


@dataclass(frozen=True)
class AddedUpload:
    item_id: str
    storage_quota_reached: bool
    damage: list[UploadDamage]


@dataclass
class UploadService:
    _settings: Settings
    _audit: AuditLog
    _collections: CollectionStore
    _files: FileStore
    _intakes: IntakeStore
    _items: ItemStore
    _storages: Storages
    _orgs: OrgStore
    _page_summaries: PageSummaries
    _pages: PageStore
    _collection_membership: CollectionMembership
    _intake_service: IntakeService
    _item_progress: ItemProgress
    _ocr: UploadOcr
    _storage_quota: StorageQuota
    _stored_files: StoredFiles
    _webhooks: Webhooks

    def __post_init__(self) -> None:
        # One more than an organisation can take, so that none keeps all others waiting.
        self._unpacking = asyncio.Semaphore(UPLOADS_PER_ORG + 1)
        self._places: WeakValueDictionary[UUID, asyncio.Semaphore] = WeakValueDictionary()

    async def add(
        self, actor: Actor, new: NewUpload, pieces: Pieces, hang_up: Callable[[], Awaitable[None]]
    ) -> AddedUpload:
        """Makes or replaces an item. After the last piece, `hang_up` waits for a disconnect."""
        actor.require(Role.CRAWLER)
        org, old = actor.org, await self._admit(actor, new)
        language = None
        if new.ocr or (new.ocr is None and new.ocr_language):
            language = await self._ocr.check(org.id, new.ocr_language)
        prefix = "upload-" if new.action == "upload_stream" else ""
        item_id = old.id if old else f"{prefix}{uuid4()}"
        intake = Intake(id=uuid4().hex, org_id=org.id, item_id=item_id, is_replacement=bool(old))
        places = self._places.setdefault(org.id, asyncio.Semaphore(UPLOADS_PER_ORG))
        async with places, self._intake_service.taking_in(intake):
            bridge = ThreadBridge()
            objects = UploadObjects(
                intake, bridge, new.declared_size, self._storages, self._intake_service
            )
            unpacker = Unpacker(intake, objects, bridge, self._settings, self._pages)

            async def unpack() -> Unpacked:
                async with self._unpacking:
                    return await bridge.run(lambda: unpacker.unpack(files), unpacker.interrupt)

            try:
                files = await bridge.run(lambda: objects.receive(pieces))
                unpacked = await _unless(hang_up(), unpack())
            except BadArchive as error:
                raise upload_failed(str(error)) from None
            summary = await self._page_summaries.describe(org.id, [intake.page_owner])
            if new.ocr is None and not language and unpacked.counts["is_file"]:
                language = await self._ocr.by_default(org.id)
            record = partial(
                self._record, actor, intake, new, unpacked, summary["unique_page_count"], language
            )
            await self._audit.change(
                actor, new.action, record, crawl_id=item_id, replaced=bool(old)
            )
        is_full = (await self._orgs.get(org.id)).storage_quota_reached
        return AddedUpload(item_id, is_full, unpacked.damage)

    async def _store_item(self, item: Item, files: Sequence[WaczFile]) -> list[WaczFile]:
        """Writes the item and its files, and returns the files that they replace."""
        org_id = item.org_id
        await self._orgs.lock(org_id)
        await self._collection_membership.claim_collections(org_id, item.collection_ids)
        replaced = await self._files.of_item(org_id, item.id)
        old = await self._items.find(org_id, item.id)
        if old:
            await self._item_progress.count_finished(old, -1)
            await self._stored_files.release(old)
            await self._items.delete(org_id, item.id)
        kept = old.collection_ids if old else []
        item = item.model_copy(
            update={
                "collection_ids": list(dict.fromkeys([*kept, *item.collection_ids])),
            }
        )
        await self._items.add(item)
        for collection_id in item.collection_ids:
            await self._collection_membership.check_not_overfull(org_id, collection_id)
        await self._stored_files.record(item, *files, charged_to="uploads")
        await self._item_progress.count_finished(item, 1)
        await self._webhooks.notify(
            org_id, "uploadFinished", itemId=item.id, state=item.state.value
        )
        await self._collection_membership.collect_finished(item, ())
        return replaced

    async def _admit(self, actor: Actor, new: NewUpload) -> Item | None:
        """Refuses what it can before a byte is read. Returns the upload that is to be replaced."""
        org = actor.org
        if refusal := org.refusal_to_write(uses_time=False):
            raise refusal
        await self._storage_quota.check_room(org, new.declared_size)
        known = await self._collections.names(org.id, new.collection_ids)
        for unknown in (it for it in new.collection_ids if it not in known):
            raise Invalid("invalid_collection_id", f"There is no collection {unknown}.")
        old = await self._items.find(org.id, new.replace_id) if new.replace_id else None
        if old is None or old.type != "upload":
            return None
        check_may_delete(old, actor.may_delete_only)
        return old

    async def _record(
        self,
        actor: Actor,
        intake: Intake,
        new: NewUpload,
        unpacked: Unpacked,
        unique_pages: int,
        ocr_language: str | None,
    ) -> None:
        # Through the quota and back to nothing, because the item takes over the charge.
        for total in (unpacked.size, 0):
            await self._intake_service.charge(intake, total)
        old = await self._items.find(intake.org_id, intake.item_id)
        if intake.is_replacement and old is None:
            raise Conflict(
                "upload_deleted", "The upload to be replaced has been deleted meanwhile."
            )
        moment = now()
        given = {"name": new.name, "description": new.description, "tags": new.tags}
        kept = old.model_dump(include={*given, "user_id"}) if old else {}
        defaults = {"name": f"New Upload @ {iso_seconds(moment)}", "user_id": actor.user_id}
        counts = unpacked.counts
        found, failed = counts["rows"], counts["is_failed"]
        item = Item(
            id=intake.item_id,
            org_id=intake.org_id,
            type="upload",
            collection_ids=new.collection_ids,
            state=State.COMPLETE,
            started=moment,
            finished=moment,
            stats=Stats(found=found, done=found - failed, failed=failed, size=unpacked.size),
            page_count=found - failed,
            unique_page_count=unique_pages,
            error_page_count=counts["is_error"],
            file_page_count=counts["is_file"],
            ocr_language=ocr_language,
            damage=unpacked.damage,
            damage_count=unpacked.damage_count,
            **(defaults | kept | {name: value for name, value in given.items() if value}),
        )
        replaced = await self._store_item(item, unpacked.files)
        replaced_id = replaced[0].run_id if replaced else None
        await self._intakes.update_if_open(intake, closed=True, replaced_id=replaced_id)


def upload_failed(cause: str) -> Invalid:
    return Invalid("upload_failed", f"The upload was refused: {cause}.")


async def _unless(hang_up: Awaitable[None], work: Coroutine[Any, Any, Unpacked]) -> Unpacked:
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(hang_up)
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if leaving.done():
            raise upload_failed("the client hung up")
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()
        await asyncio.gather(working, leaving, return_exceptions=True)
