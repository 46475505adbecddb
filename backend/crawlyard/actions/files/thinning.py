"""Leaves out of a WACZ, on its way to the bucket, the bytes that are stored already.

The segments hold everything, so a crawl depends on no other until this moment. Whatever has been
deleted or damaged by now is simply stored again.
"""

import hashlib
import pickle
from collections import deque
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple
from uuid import UUID

from crawlyard.actions.thread_bridge import ThreadBridge
from crawlyard.archive.cdxj import REVISIT, IndexEntry
from crawlyard.archive.parts import Part
from crawlyard.archive.thin import Extent, FileMap, KeptRanges
from crawlyard.archive.untrusted import BadArchive
from crawlyard.archive.wacz import Offers
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.items.item import DedupeStats
from crawlyard.domain.items.lenders import Lender, LenderStore
from crawlyard.domain.items.shared_parts import SharedPart, SharedPartStore, record_name
from crawlyard.protocol.originals import Original
from crawlyard.retrieval.file_bytes import FileBytes
from crawlyard.storage.objects import Fixity

OFFERS_AT_ONCE = 5000
AHEAD_BYTES = 16 * 2**20
"""Parts lie in another order than before. Many at once are read back with few requests."""
MAX_LENDERS = 2000
"""Keeps a file's row, and the transaction that records it, small."""
MAX_OWN_PARTS = 200_000


class _Offer(NamedTuple):
    entry: IndexEntry | None
    part: Part | None
    """The payload of that record, or a text."""


class Thinning:
    """Thins one file. `thin` blocks, and runs in the thread of `bridge`."""

    def __init__(
        self,
        org_id: UUID,
        scope: str,
        file_id: UUID,
        spool: IO[bytes],
        lenders: LenderStore,
        shared_parts: SharedPartStore,
        file_bytes: FileBytes,
    ) -> None:
        self.offers: Offers = deque()
        self.stats = DedupeStats()
        self.scope = scope
        self._org_id = org_id
        self._spool = spool
        self._lender_store = lenders
        self._shared_parts = shared_parts
        self._file_bytes = file_bytes
        self._map = FileMap(file_id)
        self._map_bytes = 0
        self._holes: deque[Part] = deque()
        self._lenders: dict[UUID, Lender | None] = {}
        self._kept: dict[UUID, KeptRanges] = {}
        self._own_parts: dict[str, list[Extent]] = {}

    @property
    def generations(self) -> dict[UUID, int]:
        """Those of the lenders that the file borrows from, as they were seen."""
        used = filter(None, map(self._lenders.get, self._map.lenders))
        return {it.id: it.generation for it in used}

    def thin(self, chunks: Iterable[bytes], bridge: ThreadBridge) -> Iterator[bytes]:
        """Takes the WACZ, and yields the object to store."""
        position, in_hole = 0, hashlib.sha256()
        for chunk in _read_ahead(chunks):
            while self.offers:
                count = min(len(self.offers), OFFERS_AT_ONCE)
                self._decide([_as_offer(self.offers.popleft()) for _ in range(count)], bridge)
            at, kept = 0, []
            while self._holes and (start := self._holes[0].offset - position) < len(chunk):
                hole, stop = self._holes[0], start + self._holes[0].length
                kept.append(chunk[at : max(start, 0)])
                in_hole.update(chunk[max(start, 0) : (at := min(stop, len(chunk)))])
                if stop > len(chunk):
                    break
                if in_hole.hexdigest() != hole.key:
                    raise BadArchive(f"the bytes at {hole.offset} are not those that were offered")
                self._holes.popleft()
                in_hole = hashlib.sha256()
            yield b"".join([*kept, chunk[at:]])
            position += len(chunk)
        if self._map.has_holes:
            self._map.keep_up_to(position)
            yield (packed := self._map.to_bytes())
            self._map_bytes = len(packed)

    def describe(self, file: WaczFile, stored: Fixity) -> None:
        """Adds to a file's row how it was stored."""
        if self._map_bytes:
            file.stored_size, file.stored_sha256 = stored.size, stored.sha256
            file.map_bytes, file.borrows = self._map_bytes, list(self.generations)
        self.stats.conserved_size = file.size - file.object_size
        self.stats.unique_hashes = self.stats.total_urls - self.stats.dupe_urls

    def news(self) -> Iterator[list[SharedPart]]:
        """Yields what the index is to learn, once the file is recorded."""
        end = self._spool.tell()
        self._spool.seek(0)
        while self._spool.tell() < end:
            yield pickle.load(self._spool)

    def _decide(self, offers: list[_Offer], bridge: ThreadBridge) -> None:
        known, news = self._look_up(offers, bridge), list[SharedPart]()
        for entry, part in offers:
            record = _record_of(entry) if entry else None
            is_shared = False
            if part and (extents := self._own_parts.get(part.key) or known.get(part.key)):
                is_shared = self._leave_out(part, extents)
            if part and not is_shared:
                news.append(SharedPart(part.key, self._extents_of(part)))
                if len(self._own_parts) < MAX_OWN_PARTS:
                    self._own_parts[part.key] = news[-1].extents
            if entry and record:
                whole = Part(entry["offset"], entry["length"], record.key)
                extents = known.get(record.key) if "carried" in entry else None
                if not (extents and self._leave_out(whole, extents)) or entry["original"]["renews"]:
                    record.extents = self._extents_of(whole)
                    news.append(record)
            if entry and _is_response(entry):
                self.stats.total_urls += 1
                self.stats.dupe_urls += is_shared or entry["mime"] == REVISIT
        if news:
            pickle.dump(list({it.name: it for it in news}.values()), self._spool)

    def _look_up(self, offers: list[_Offer], bridge: ThreadBridge) -> dict[str, list[Extent]]:
        """Finds, by key, the offered bytes that can be borrowed."""
        names = [part.key for _, part in offers if part and part.key not in self._own_parts]
        notes = ((it["url"], it.get("original")) for it, _ in offers if it and "carried" in it)
        names += (record_name(note["identity"], url) for url, note in notes if note)
        rows = bridge.wait(lambda: self._shared_parts.find(self._org_id, self.scope, names))
        if unmet := {it.lender for row in rows.values() for it in row.extents} - set(self._lenders):
            found = bridge.wait(lambda: self._lender_store.by_id(self._org_id, unmet))
            self._lenders |= dict.fromkeys(unmet) | {it.id: it for it in found}
            self._kept |= self._file_bytes.still_kept(found)
        held = [row for row in rows.values() if all(map(self._is_held, row.extents))]
        # Damage to an old file must not spread to a new one. A worker has checked each record.
        parts = [it for it in held if not it.original]
        digests = self._file_bytes.digests(self._org_id, [it.extents for it in parts])
        sound = [it for it, digest in zip(parts, digests, strict=True) if digest == it.key]
        return {it.key: it.extents for it in (*sound, *(it for it in held if it.original))}

    def _is_held(self, extent: Extent) -> bool:
        kept = self._kept.get(extent.lender)
        return kept is not None and kept.place_of(extent.offset, extent.length) is not None

    def _leave_out(self, part: Part, extents: list[Extent]) -> bool:
        lenders = self._map.lenders
        if len(lenders) > MAX_LENDERS and any(it.lender not in lenders for it in extents):
            return False
        self._map.add_hole(part.offset, extents)
        self._holes.append(part)
        return True

    def _extents_of(self, part: Part) -> list[Extent]:
        self._map.keep_up_to(stop := part.offset + part.length)
        return list(self._map.extents(part.offset, stop))


def _read_ahead(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Takes chunks in bursts, during which their offers gather."""
    waiting, size = list[bytes](), 0
    for chunk in chunks:
        waiting.append(chunk)
        if (size := size + len(chunk)) >= AHEAD_BYTES:
            yield from waiting
            waiting, size = [], 0
    yield from waiting


def _is_response(entry: IndexEntry) -> bool:
    return entry["url"].startswith("http") and not ("carried" in entry or "readable" in entry)


def _as_offer(offered: IndexEntry | Part) -> _Offer:
    if isinstance(offered, Part):
        return _Offer(None, offered)
    payload = offered.get("payload")
    return _Offer(offered, Part(*payload).moved(offered["offset"]) if payload else None)


def _record_of(entry: IndexEntry) -> SharedPart | None:
    """Makes the row of a record that later crawls may refer to, as yet without its extents."""
    if (note := entry.get("original")) is None:
        return None
    key = note["key"]
    known = Original(
        entry["url"], key, entry["length"], entry["digest"], note["head"], note["variant"]
    )
    return SharedPart(key, [], known, note["identity"])
