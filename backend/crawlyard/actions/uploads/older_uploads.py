"""Lists and reads the documents of uploads that were stored before those were searchable.

It is a task and no migration, because it reads every such file. One file is done at a time.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from uuid import UUID

import structlog

from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.files.sandbox import archive_sandbox
from crawlyard.actions.items.progress import ItemProgress
from crawlyard.actions.pages.document_reading import DAMAGE_SECONDS, DocumentReading
from crawlyard.actions.thread_bridge import ThreadBridge
from crawlyard.actions.transactions import Transactions
from crawlyard.actions.uploads.ocr import UploadOcr
from crawlyard.actions.uploads.page_rows import page_row
from crawlyard.archive.untrusted import Allowance, BadArchive
from crawlyard.content import uploaded
from crawlyard.content.sandbox import TooCostly
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.tasks.payloads import ReadOlderUpload
from crawlyard.domain.tasks.store import Task, TaskStore
from crawlyard.retrieval.file_bytes import FileBytes
from crawlyard.settings import Settings
from crawlyard.storage.mongo import Row
from crawlyard.storage.objects import ObjectMissing

log = structlog.get_logger()


@dataclass
class OlderUploads:
    _settings: Settings
    _transactions: Transactions
    _captures: CaptureStore
    _files: FileStore
    _items: ItemStore
    _pages: PageStore
    _tasks: TaskStore
    _file_bytes: FileBytes
    _collection_membership: CollectionMembership
    _document_reading: DocumentReading
    _item_progress: ItemProgress
    _ocr: UploadOcr

    async def queue(self, org_id: UUID) -> None:
        if self._settings.scraper_url:
            for file_id in await self._files.of_older_uploads(org_id):
                await self._tasks.add_once(org_id, ReadOlderUpload(id=file_id), file_id)

    async def read_older_upload(self, task: Task[ReadOlderUpload]) -> float | None:
        """Takes one step: first the file's documents are listed, and then read as any others."""
        file = await self._files.find(task.org, task.details.id)
        if file is None or file.texts:
            return await self._document_reading.read_documents(task)
        try:
            has_files = await self._list_documents(file)
        except ObjectMissing:
            return DAMAGE_SECONDS
        language = await self._ocr.by_default(file.org_id) if has_files else None

        async def write() -> None:
            if await self._files.catch_up(file, has_files) and language:
                await self._items.update(file.org_id, file.item_id, ocr_language=language)

        await self._transactions.run(write)
        return 0 if has_files else None

    async def _list_documents(self, file: WaczFile) -> bool:
        """Gives each document in the file a page, and tells whether there is anything to read."""
        bridge, has_files = ThreadBridge(), False
        listing = partial(uploaded.take_step, uploaded.pages_anew, Allowance.for_size(file.size))

        def add_all() -> None:
            nonlocal has_files
            with self._file_bytes.open(file) as opened:
                for pages in sandbox.stream(listing, opened):
                    rows = map(page_row, [] if isinstance(pages, Allowance) else pages)
                    if files := [it for it in rows if it["is_file"] and not it["is_failed"]]:
                        has_files = True
                        bridge.wait(
                            partial(self._transactions.run, partial(self._add, file, files))
                        )

        try:
            with closing(archive_sandbox()) as sandbox:
                await bridge.run(add_all, sandbox.interrupt)
        except (BadArchive, TooCostly) as error:
            log.warning("an upload's documents were not listed", key=file.key, error=repr(error))
            return True  # Those that its pages name can still be read.
        return has_files

    async def _add(self, file: WaczFile, rows: Sequence[Row]) -> None:
        """Adds the pages that the item lacks, and marks the others as files. Safe to repeat."""
        org_id, item_id = file.org_id, file.item_id
        item = await self._items.find(org_id, item_id)
        if item is None or await self._files.find(org_id, file.id) is None:
            return
        stored = await self._captures.at_urls(org_id, [item_id], [it["url"] for it in rows])
        known = {_capture(it): it["_id"] for it in stored}
        new = [it for it in rows if _capture(it) not in known]
        types = {known[_capture(it)]: it["mime"] for it in rows if _capture(it) in known}
        marked = await self._captures.mark_as_files(org_id, types)
        if not (new or marked):
            return
        place = await self._captures.next_place(org_id, item_id)
        source = {"file_id": file.id, "run_id": file.run_id}
        await self._pages.add(
            org_id, item_id, file.first_sequence, place, [it | source for it in new]
        )
        counts = dict.fromkeys(("stats.found", "stats.done", "page_count"), len(new))
        counts["file_page_count"] = len(new) + marked
        counts["unique_page_count"] = len({it["url"] for it in new} - {it["url"] for it in stored})
        await self._item_progress.count_finished(item, -1)
        await self._items.count(org_id, item_id, counts)
        item.stats.done += len(new)
        await self._item_progress.count_finished(item, 1)
        await self._collection_membership.refresh_collections_of(item)


def _capture(page: Row) -> tuple[str, int]:
    return page["url"], int(page["ts"].timestamp())
