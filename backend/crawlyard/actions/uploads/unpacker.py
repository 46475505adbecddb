"""Turns the files that arrived into sound WACZs, and indexes their pages. All of it blocks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID

from crawlyard.actions.files.sandbox import archive_sandbox
from crawlyard.actions.thread_bridge import ThreadBridge
from crawlyard.actions.uploads.objects import Stored, UploadObjects, check_count
from crawlyard.actions.uploads.page_rows import page_row
from crawlyard.archive.package import MAX_NESTING
from crawlyard.archive.page_lists import ListedPage
from crawlyard.archive.salvage import Damage
from crawlyard.archive.segment import SegmentLayout
from crawlyard.archive.untrusted import Allowance, BadArchive, reading
from crawlyard.archive.wacz import Description
from crawlyard.archive.warc_pages import Parts
from crawlyard.clock import now
from crawlyard.content import uploaded
from crawlyard.content.sandbox import TooCostly
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.items.intakes import Intake
from crawlyard.domain.items.item import UploadDamage
from crawlyard.domain.pages.store import PageStore
from crawlyard.settings import Settings
from crawlyard.storage.mongo import Row

MAX_DAMAGE_NAMED = 100
_FLAGS = ("is_failed", "is_error", "is_file")


@dataclass
class Unpacked:
    files: list[WaczFile] = field(default_factory=list)
    size: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    """Of the page list's `rows`, and of those among them that have each flag."""
    damage: list[UploadDamage] = field(default_factory=list)
    damage_count: int = 0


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
        self._parts = Parts()
        self._series: dict[tuple[UUID, int], int] = {}
        """Numbers anew the series that each multi-WACZ has numbered for itself."""
        self._next_order = 0
        self._with_documents: set[UUID] = set()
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

    @property
    def _sequence(self) -> int:
        """Each file stands for one commit."""
        return len(self._done.files)

    def _unpack(self, file: Stored, depth: int, series: int | None = None) -> None:
        check_count(len(self._done.files) + 1)
        with reading(file.given_name):
            if file.is_zip:
                self._read_zip(file, depth, series)
            else:
                wacz = self._pack(file)
                for pages in self._step(uploaded.pages, wacz):
                    self._index(wacz, pages)
                self._keep(wacz)

    def _read_zip(self, file: Stored, depth: int, series: int | None) -> None:
        inner: list[uploaded.Inner] = []
        earlier = [it.id for it in self._done.files if series is not None and it.series == series]
        for found in self._step(uploaded.survey, file):
            if isinstance(found, uploaded.Inner):
                inner.append(found)
            else:
                self._drop_replaced(earlier, found)
                self._index(file, found)
        if not inner:
            self._keep(file, series)
            return
        if depth == MAX_NESTING:
            raise BadArchive(f"multi-WACZs are nested more than {MAX_NESTING} deep")
        check_count(len(self._done.files) + len(inner))
        # Players open only one level, and a download or a collection adds that level.
        for it in inner:
            chunks = self._step(partial(uploaded.extract, it.name), file)
            member = self._objects.write(it.name, chunks, self._done.size, zipped=True)
            number = None
            if it.series is not None:
                number = self._series.setdefault((file.id, it.series), len(self._series))
            self._unpack(member, depth + 1, number)
        self._objects.delete(file)

    def _pack(self, warc: Stored) -> Stored:
        scratch = self._settings.scratch_dir
        layouts: list[SegmentLayout] = []

        def segment_bytes() -> Iterator[bytes]:
            for piece in self._step(partial(uploaded.segment, self._parts, scratch), warc):
                if isinstance(piece, SegmentLayout):
                    layouts.append(piece)
                elif isinstance(piece, Parts):
                    self._parts = piece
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
                    elif isinstance(result, Damage):
                        self._note(file, result)
                    else:
                        yield result
        except TooCostly:
            raise BadArchive("it cannot be read within the limits on time and memory") from None

    def _note(self, file: Stored, damage: Damage) -> None:
        self._done.damage_count += 1
        if len(self._done.damage) < MAX_DAMAGE_NAMED:
            named = UploadDamage(file=file.given_name[:300], url=damage.url, message=damage.message)
            self._done.damage.append(named)

    def _index(self, file: Stored, pages: Iterable[ListedPage]) -> None:
        intake, first = self._intake, self._next_order
        rows = [{**page_row(it), "file_id": file.id, "run_id": intake.id} for it in pages]
        owner = intake.org_id, intake.page_owner
        self._bridge.wait(lambda: self._pages.add(*owner, self._sequence, first, rows))
        self._next_order += len(rows)
        self._done.counts.update(_counts(rows))
        if any(row["is_file"] for row in rows):
            self._with_documents.add(file.id)

    def _drop_replaced(self, earlier: list[UUID], pages: list[ListedPage]) -> None:
        """Takes out of the list what the `earlier` files of a patched crawl had for these pages."""
        if earlier and (urls := [it.url for it in pages]):
            owner = self._intake.org_id, self._intake.page_owner
            gone = self._bridge.wait(lambda: self._pages.take_out(*owner, earlier, urls))
            self._done.counts.subtract(_counts(gone))

    def _keep(self, file: Stored, series: int | None = None) -> None:
        is_to_be_read = file.id in self._with_documents and self._settings.scraper_url is not None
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
                first_sequence=self._sequence,
                last_sequence=self._sequence,
                series=series,
                texts="pending" if is_to_be_read else None,
            )
        )


def _counts(rows: Sequence[Row]) -> dict[str, int]:
    return {"rows": len(rows), **{flag: sum(row[flag] for row in rows) for flag in _FLAGS}}
