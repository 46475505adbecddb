"""Turns the files that arrived into sound WACZs, and indexes their pages. All of it blocks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

from crawlyard.actions.files.sandbox import archive_sandbox
from crawlyard.actions.thread_bridge import ThreadBridge
from crawlyard.actions.uploads.objects import Stored, UploadObjects, check_count
from crawlyard.archive.load_state import LoadState
from crawlyard.archive.package import MAX_NESTING
from crawlyard.archive.page_lists import PAGE_TYPES, ListedPage
from crawlyard.archive.segment import SegmentLayout
from crawlyard.archive.untrusted import Allowance, BadArchive, reading
from crawlyard.archive.wacz import Description
from crawlyard.clock import now
from crawlyard.content import uploaded
from crawlyard.content.sandbox import TooCostly
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.items.intakes import Intake
from crawlyard.domain.pages.store import PageStore
from crawlyard.settings import Settings
from crawlyard.storage.mongo import Row


@dataclass
class Unpacked:
    files: list[WaczFile] = field(default_factory=list)
    size: int = 0
    pages: int = 0
    error_pages: int = 0
    file_pages: int = 0


class Unpacker:
    def __init__(
        self,
        intake: Intake,
        objects: UploadObjects,
        bridge: ThreadBridge,
        settings: Settings,
        pages: PageStore,
    ) -> None:
        self._settings = settings
        self._pages = pages
        self._intake = intake
        self._objects = objects
        self._bridge = bridge
        self._sandbox = archive_sandbox()
        self._allowance = Allowance()
        self._done = Unpacked()

    def unpack(self, files: Sequence[Stored]) -> Unpacked:
        self._allowance = Allowance.for_size(sum(file.fixity.size for file in files))
        try:
            for file in files:
                self._unpack(file, 0)
        finally:
            self._sandbox.close()
        return self._done

    def interrupt(self) -> None:
        """Stops the unpacking, from another thread."""
        self._sandbox.interrupt()

    def _unpack(self, file: Stored, depth: int) -> None:
        check_count(len(self._done.files) + 1)
        with reading(file.given_name):
            if file.is_zip:
                self._read_zip(file, depth)
            else:
                wacz = self._pack(file)
                for pages in self._step(uploaded.pages, wacz):
                    self._index(wacz, pages)
                self._keep(wacz)

    def _read_zip(self, file: Stored, depth: int) -> None:
        inner: list[str] = []
        for found in self._step(uploaded.survey, file):
            if isinstance(found, uploaded.Inner):
                inner.append(found.name)
            else:
                self._index(file, found)
        if not inner:
            self._keep(file)
            return
        if depth == MAX_NESTING:
            raise BadArchive(f"multi-WACZs are nested more than {MAX_NESTING} deep")
        check_count(len(self._done.files) + len(inner))
        # Players open only one level, and a download or a collection adds that level.
        for name in inner:
            chunks = self._step(partial(uploaded.extract, name), file)
            member = self._objects.write(name, chunks, self._done.size, zipped=True)
            self._unpack(member, depth + 1)
        self._objects.delete(file)

    def _pack(self, warc: Stored) -> Stored:
        scratch = self._settings.scratch_dir
        layouts: list[SegmentLayout] = []

        def segment_bytes() -> Iterator[bytes]:
            for piece in self._step(partial(uploaded.segment, scratch), warc):
                if isinstance(piece, SegmentLayout):
                    layouts.append(piece)
                else:
                    yield piece

        write = partial(self._objects.write, warc.given_name, beside=self._done.size)
        segment = write(segment_bytes(), zipped=False)
        self._objects.delete(warc)
        description = Description(warc.name.removesuffix(".wacz"), now())
        packing = partial(uploaded.wacz, layouts[0], description, scratch)
        wacz = write(self._step(packing, segment), zipped=True)
        self._objects.delete(segment)
        return wacz

    def _step(self, step: uploaded.Step, file: Stored) -> Iterator[Any]:
        reader = partial(uploaded.take_step, step, self._allowance)
        try:
            with self._objects.open(file) as opened:
                for result in self._sandbox.stream(reader, opened):
                    if isinstance(result, Allowance):
                        self._allowance = result
                    else:
                        yield result
        except TooCostly:
            raise BadArchive("it cannot be read within the limits on time and memory") from None

    def _index(self, file: Stored, pages: Iterable[ListedPage]) -> None:
        intake, done = self._intake, self._done
        rows = [{**_page_row(it), "file_id": file.id, "run_id": intake.id} for it in pages]
        self._bridge.wait(
            lambda: self._pages.add(intake.org_id, intake.page_owner, 0, done.pages, rows)
        )
        done.pages += len(rows)
        done.error_pages += sum(row["is_error"] for row in rows)
        done.file_pages += sum(row["is_file"] for row in rows)

    def _keep(self, file: Stored) -> None:
        self._done.size += file.fixity.size
        self._done.files.append(
            WaczFile(
                id=file.id,
                org_id=self._intake.org_id,
                item_id=self._intake.item_id,
                run_id=self._intake.id,
                name=file.name,
                location=file.location,
                size=file.fixity.size,
                sha256=file.fixity.sha256,
                crc=file.fixity.crc,
                created=now(),
                first_sequence=0,
                last_sequence=0,
            )
        )


def _page_row(page: ListedPage) -> Row:
    return {
        "_id": uuid4(),  # Not the list's own: the same file can be uploaded twice.
        "url": page.url,
        "title": page.title,
        "ts": page.ts,
        "load_state": page.load_state,
        "status": page.status,
        "mime": page.mime,
        "depth": page.depth,
        "is_seed": page.is_seed,
        "is_file": page.load_state != LoadState.FAILED and page.mime not in (None, *PAGE_TYPES),
        "is_error": page.load_state == LoadState.FAILED,
        "size": page.size,
        "digest": None,
        "lane": "upload",
        "problem": None,
        "note_count": 0,
    }
