"""After a segment is written off, finds the URLs whose records went with it.

Addresses alone cannot tell: a URL may have been reached through redirects in other segments, and a
patch counts on its crawl's files. So each captured URL is looked for in the indexes that are left.
"""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial

from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.actions.runs.kind import RunKinds
from crawlyard.actions.runs.write_off import WriteOffs
from crawlyard.actions.transactions import Transactions
from crawlyard.archive import index
from crawlyard.archive.lookup import Capture
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.ledger_update import LedgerRow
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.segments import SegmentStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import FileDamaged
from crawlyard.protocol.log_lines import LogLine
from crawlyard.retrieval.archives import ArchiveRow, StoredArchives
from crawlyard.retrieval.reader import CaptureReader
from crawlyard.retrieval.references import Reference
from crawlyard.urls.parse import resolve, without_fragment

MAX_REDIRECTS = 30
_REDIRECT = 3


class _Records:
    """Knows which archive has a record of each URL, by class of status. URLs are kept as hashes."""

    def __init__(self, run: Run, archives: StoredArchives, reader: CaptureReader) -> None:
        self._run = run
        self._archives = archives
        self._reader = reader
        self._places: dict[bytes, ArchiveRow] = {}

    async def add(self, row: ArchiveRow) -> None:
        def read_index() -> None:
            with closing(self._archives.open(row)) as archive:
                for entry in archive.entries():
                    self._places[_key(entry.url, (entry.status or 200) // 100)] = row

        await asyncio.to_thread(read_index)

    async def find(self, url: str, status: int | None) -> tuple[str, ArchiveRow] | None:
        """Finds the record with which a URL's redirects end in that status. None is any status."""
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
        """Tells whether a URL has a record that is no worse than the one in the ledger.

        A body that broke off has the same status as the one that was fetched in its place.
        """
        found = await self.find(row.entry.url, row.served.status if row.served else None)
        capture = await self._read(*found) if found else None
        return capture is not None and not (row.is_whole_capture and capture.is_truncated)

    async def _read(self, url: str, row: ArchiveRow) -> Capture | None:
        run = self._run
        anywhere = Reference(run.org_id, run.item_id, [without_fragment(url)])
        if isinstance(row, WaczFile):
            reference = replace(anywhere, file_id=row.id)
        else:
            reference = replace(anywhere, run_id=row.run_id, sequence=row.sequence)
        with suppress(FileDamaged):
            return await self._reader.read(reference, 0)
        return None


@dataclass
class LostUrls:
    _transactions: Transactions
    _files: FileStore
    _ledger: Ledger
    _log: LogStore
    _runs: RunStore
    _segments: SegmentStore
    _archives: StoredArchives
    _file_damage: FileDamage
    _readers: CaptureReaders
    _write_offs: WriteOffs
    _kinds: RunKinds

    async def fail_lost_urls(self, run: Run) -> Run | None:
        """Fails the captured URLs that no longer have a record. It is safe to repeat.

        The run must be closed to commits.
        """
        with self._readers.open() as reader:
            own, earlier = (_Records(run, self._archives, reader) for _ in range(2))
            for file in await self._files.of_item(run.org_id, run.item_id):
                with suppress(FileDamaged):  # Then its records are lost too.
                    async with self._file_damage.naming_damage(file):
                        await (own if file.run_id == run.id else earlier).add(file)
            async for segment in self._segments.unsealed(run):
                if segment.layout:
                    await own.add(segment)

            async def is_lost(row: LedgerRow) -> bool:
                if name := self._kinds.of(run).record_name(row):
                    return await own.find(name, None) is None
                if row.entry.kind == "sitemap" and row.served is None:
                    return False  # It stands for a site's search for sitemaps, and has no record.
                if await own.find(row.entry.url, row.served.status if row.served else None):
                    return False
                # A patch fetches again what its crawl has, but a page's row names the new capture.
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
