"""After a segment is written off, finds the URLs whose records went with it.

The ledger cannot tell: a worker reports a resource with the page that loads it, which may be some
commits after its record. So each captured URL is looked for in the indexes that are left.
"""

import asyncio
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial

import orjson

from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.pages.page_records import Place, RecordFinder
from crawlyard.actions.pages.stored_captures import StoredCaptures
from crawlyard.actions.runs.pack_segments import read_segment
from crawlyard.actions.runs.write_off import WriteOffs
from crawlyard.actions.transactions import Transactions
from crawlyard.archive import index
from crawlyard.archive.lookup import Capture
from crawlyard.archive.package import Package
from crawlyard.archive.segment import read_lines
from crawlyard.archive.untrusted import reading
from crawlyard.capture.browser.lane import record_name
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.runs.bookkeeping import LedgerRow
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.segments import Segment, SegmentStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import FileDamaged
from crawlyard.protocol.log_lines import LogLine
from crawlyard.storage.objects import ObjectStore
from crawlyard.urls.parse import resolve, without_fragment

MAX_REDIRECTS = 30
_REDIRECT = 3


class _Records:
    """Where each URL has a record, by the class of its status. URLs are kept as hashes."""

    def __init__(self, finder: RecordFinder, objects: ObjectStore, file_damage: FileDamage) -> None:
        self._objects = objects
        self._file_damage = file_damage
        self._finder = finder
        self._places: dict[bytes, Place] = {}

    async def add_file(self, file: WaczFile) -> None:
        def entries() -> Iterator[tuple[str, int]]:
            with self._objects.open(file.key, file.size) as stored, reading():
                package = Package(stored)
                for name in index.index_names(package):
                    for entry in map(index.parse_entry, index.index_lines(package.open(name))):
                        yield entry.url, entry.status or 200

        place = Place(file.org_id, file.item_id, file.run_id, None, file.id)
        with suppress(FileDamaged):  # Then its records are lost too.
            async with self._file_damage.naming_damage(file):
                await asyncio.to_thread(self._add, entries(), place)

    async def add_segment(self, run: Run, segment: Segment) -> None:
        if layout := segment.layout:
            start, stop = layout.warc_bytes, layout.warc_bytes + layout.index_bytes
            lines = read_lines(read_segment(self._objects, segment.part_keys(), start, stop))
            entries = ((it["url"], it["status"]) for it in map(orjson.loads, lines))
            place = Place(run.org_id, run.item_id, run.id, segment.sequence)
            await asyncio.to_thread(self._add, entries, place)

    async def find(self, url: str, status: int | None) -> tuple[str, Place] | None:
        """The record with which the URL's redirects end in that status. None is any status."""
        for _ in range(MAX_REDIRECTS):
            for status_class in [status // 100] if status else range(1, 10):
                if place := self._places.get(_key(url, status_class)):
                    return url, place
            place = self._places.get(_key(url, _REDIRECT))
            redirect = await self._read(url, place) if place else None
            headers = {name.lower(): it for name, it in redirect.headers} if redirect else {}
            if "location" not in headers or not (target := resolve(url, headers["location"])):
                break
            url = target
        return None

    async def has_whole(self, row: LedgerRow) -> bool:
        """A body that broke off has the same status as the one that was fetched in its place."""
        found = await self.find(row.entry.url, row.served.status if row.served else None)
        capture = await self._read(*found) if found else None
        return capture is not None and (row.reason is not None or not capture.is_truncated)

    async def _read(self, url: str, place: Place) -> Capture | None:
        with suppress(FileDamaged):
            return await self._finder.served(place, url, 0)
        return None

    def _add(self, entries: Iterator[tuple[str, int]], place: Place) -> None:
        self._places.update((_key(url, status // 100), place) for url, status in entries)


@dataclass
class LostUrls:
    _transactions: Transactions
    _files: FileStore
    _ledger: Ledger
    _log: LogStore
    _objects: ObjectStore
    _runs: RunStore
    _segments: SegmentStore
    _file_damage: FileDamage
    _stored_captures: StoredCaptures
    _write_offs: WriteOffs

    async def fail_lost_urls(self, run: Run) -> Run | None:
        """For a run that is closed to commits. It is safe to repeat."""
        with closing(
            RecordFinder(
                self._files,
                self._objects,
                self._segments,
                self._file_damage,
                self._stored_captures,
                self._write_offs,
            )
        ) as finder:
            own, earlier = (
                _Records(finder, self._objects, self._file_damage),
                _Records(finder, self._objects, self._file_damage),
            )
            for file in await self._files.of_item(run.org_id, run.item_id):
                await (own if file.run_id == run.id else earlier).add_file(file)
            async for segment in self._segments.unsealed(run):
                await own.add_segment(run, segment)

            async def is_lost(row: LedgerRow) -> bool:
                if run.subject_id:
                    return await own.find(record_name("pageinfo", row.entry.url), None) is None
                if row.entry.kind == "sitemap" and row.served is None:
                    return False  # It stands for a site's search for sitemaps, and has no record.
                if await own.find(row.entry.url, row.served.status if row.served else None):
                    return False
                # A patch fetches again what its crawl has. A page's row names the new capture,
                # though.
                return bool(row.page_id) or not await earlier.has_whole(row)

            count = 0
            async for rows in self._ledger.read(run, ["captured"]):
                if lost := [row for row in rows if await is_lost(row)]:
                    await self._transactions.run(partial(self._fail, run, lost))
                    count += len(lost)
        if count:
            message = "More URLs were lost in object storage, and are now listed as failed"
            line = LogLine("error", "storage", message, {"urls": count})
            await self._log.add(run.org_id, run.item_id, run.sequence + 1, [line])
        return await self._runs.update(run, has_unlisted_losses=False)

    async def _fail(self, seen: Run, rows: Sequence[LedgerRow]) -> None:
        if run := await self._runs.lock(seen.org_id, seen.id):
            await self._write_offs.fail_as_lost(run, [row.entry.key for row in rows])


def _key(url: str, status_class: int) -> bytes:
    text = f"{status_class} {index.canonical(without_fragment(url))}"
    return hashlib.blake2b(text.encode(), digest_size=12).digest()
