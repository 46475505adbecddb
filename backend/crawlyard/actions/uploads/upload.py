"""Makes an item of uploaded files: receive them, unpack them, and only then record them."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from crawlyard.actions.bridge import Bridge
from crawlyard.actions.items.delete_items import check_may_delete
from crawlyard.actions.platform import Platform
from crawlyard.actions.uploads.intake import charge, check_room, taking_in
from crawlyard.actions.uploads.record_upload import record_upload
from crawlyard.actions.uploads.unpack_upload import Unpacked, Unpacker
from crawlyard.actions.uploads.upload_objects import Pieces, UploadObjects
from crawlyard.archive.untrusted import BadArchive
from crawlyard.clock import iso_seconds, now
from crawlyard.domain.items.intakes import Intake
from crawlyard.domain.items.item import Item, Stats
from crawlyard.domain.orgs.org import Org
from crawlyard.errors import Conflict, Invalid
from crawlyard.protocol.states import State


@dataclass(frozen=True, kw_only=True)
class NewUpload:
    id: str
    user_id: UUID
    name: str | None
    description: str | None
    tags: list[str]
    collection_ids: list[UUID]
    replace_id: str | None = None
    only_those_of: UUID | None = None
    """Whose uploads may be replaced; None is anyone's."""
    declared_size: int = 0


def upload_failed(cause: str) -> Invalid:
    return Invalid("upload_failed", f"The upload was refused: {cause}.")


async def add_upload(
    platform: Platform,
    org: Org,
    new: NewUpload,
    pieces: Pieces,
    hang_up: Callable[[], Awaitable[None]],
) -> str:
    """Returns the item's id. After the last piece, `hang_up` waits for the client to leave."""
    old = await _admit(platform, org, new)
    item_id = old.id if old else new.id
    intake = Intake(id=uuid4().hex, org_id=org.id, item_id=item_id, is_replacement=bool(old))
    async with platform.upload_places(org.id), taking_in(platform, intake):
        bridge = Bridge()
        objects = UploadObjects(platform, intake, bridge, new.declared_size)
        unpacker = Unpacker(platform, intake, objects, bridge)

        async def unpack() -> Unpacked:
            async with platform.unpacking:
                return await bridge.run(lambda: unpacker.unpack(files), unpacker.interrupt)

        try:
            files = await bridge.run(lambda: objects.receive(pieces))
            unpacked = await _unless(hang_up(), unpack())
        except BadArchive as error:
            raise upload_failed(str(error)) from None
        summary = await platform.page_summaries.describe(org.id, [intake.page_owner])
        await platform.transaction(
            lambda: _record(platform, intake, new, unpacked, summary["unique_page_count"])
        )
    return item_id


async def _admit(platform: Platform, org: Org, new: NewUpload) -> Item | None:
    """Refuses what it can before a byte is read. Returns the upload that is to be replaced."""
    if refusal := org.refusal_to_write(uses_time=False):
        raise refusal
    await check_room(platform, org, new.declared_size)
    known = await platform.collections.names(org.id, new.collection_ids)
    for unknown in (it for it in new.collection_ids if it not in known):
        raise Invalid("invalid_collection_id", f"There is no collection {unknown}.")
    old = await platform.items.find(org.id, new.replace_id) if new.replace_id else None
    if old is None or old.type != "upload":
        return None
    check_may_delete(old, new.only_those_of)
    return old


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


async def _record(
    platform: Platform, intake: Intake, new: NewUpload, unpacked: Unpacked, unique_pages: int
) -> None:
    # Through the quota and back to nothing, because the item takes over the charge.
    for total in (unpacked.size, 0):
        await charge(platform, intake, total)
    old = await platform.items.find(intake.org_id, intake.item_id)
    if intake.is_replacement and old is None:
        raise Conflict("upload_deleted", "The upload to be replaced has been deleted meanwhile.")
    moment = now()
    given = {"name": new.name, "description": new.description, "tags": new.tags}
    kept = old.model_dump(include={*given, "user_id"}) if old else {}
    defaults = {"name": f"New Upload @ {iso_seconds(moment)}", "user_id": new.user_id}
    item = Item(
        id=intake.item_id,
        org_id=intake.org_id,
        type="upload",
        collection_ids=new.collection_ids,
        state=State.COMPLETE,
        started=moment,
        finished=moment,
        stats=Stats(found=unpacked.pages, done=unpacked.pages, size=unpacked.size),
        page_count=unpacked.pages,
        unique_page_count=unique_pages,
        error_page_count=unpacked.error_pages,
        file_page_count=unpacked.file_pages,
        **(defaults | kept | {name: value for name, value in given.items() if value}),
    )
    replaced = await record_upload(platform, item, unpacked.files)
    replaced_id = replaced[0].run_id if replaced else None
    await platform.intakes.update_if_open(intake, closed=True, replaced_id=replaced_id)
