"""Counts a crawl's URLs and payloads for a collection's figures, from its files' own indexes."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from pathlib import Path

from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.thread_bridge import ThreadBridge
from crawlyard.archive.cdxj import REVISIT, sort_lines
from crawlyard.archive.digests import payload_digest
from crawlyard.archive.index import Entry
from crawlyard.domain.collections.index_counts import CountedCrawl, IndexCountStore
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.errors import FileDamaged, NotFound
from crawlyard.retrieval.archives import StoredArchives
from crawlyard.settings import Settings

DIGESTS_AT_ONCE = 2000
_NO_PAYLOAD = payload_digest([])


@dataclass
class Repeats:
    """The responses of one file that have the same payload."""

    digest: str
    urls: int = 0
    stored_size: int = 0
    """The bytes of those that are stored in full, and not as revisits."""
    size_of_one: int = 0


@dataclass
class IndexCounting:
    _settings: Settings
    _counts: IndexCountStore
    _files: FileStore
    _archives: StoredArchives
    _file_damage: FileDamage

    async def count_crawl(self, item: Item, counted: CountedCrawl) -> None:
        """Adds the crawl's unread files to `counted`, and saves it. It is safe to repeat."""
        for file in await self._files.of_item(item.org_id, item.id):
            if file.id not in counted.read_files:
                # A lost file must not keep the index from ever being ready.
                with suppress(FileDamaged, NotFound):
                    async with self._file_damage.naming_damage(file):
                        bridge = ThreadBridge()
                        await bridge.run(partial(self._count_file, bridge, file, counted))
        counted.file_count, counted.size = item.file_count, item.file_size
        # What it has inherited from deleted crawls is no saving, and can outweigh what was.
        counted.conserved_size = max(item.whole_size - item.file_size, 0)
        await self._counts.save(counted)

    def _count_file(self, bridge: ThreadBridge, file: WaczFile, counted: CountedCrawl) -> None:
        add_digests = partial(self._counts.add_digests, file.org_id, counted.index_id, file.id)
        with closing(self._archives.open(file)) as archive:
            payloads = repeats_in(archive.entries(), self._settings.scratch_dir)
            while batch := list(islice(payloads, DIGESTS_AT_ONCE)):
                new = bridge.wait(partial(add_digests, [it.digest for it in batch]))
                counted.unique_hashes += len(new)
                for it in batch:
                    counted.total_urls += it.urls
                    counted.redundant_size += it.stored_size - (it.digest in new) * it.size_of_one
        counted.read_files.append(file.id)


def repeats_in(lines: Iterable[Entry], scratch: Path | None) -> Iterator[Repeats]:
    """Groups the responses in a sealed file's index by payload, in bounded memory."""
    # A record has a line under each key by which a player may look for it.
    records = (line.split() for line, _ in groupby(sort_lines(_responses(lines), scratch)))
    for digest, same in groupby(records, key=lambda it: it[0]):
        repeats = Repeats(digest.decode())
        for *_, size in same:
            repeats.urls += 1
            repeats.stored_size += int(size)
            repeats.size_of_one = repeats.size_of_one or int(size)
        yield repeats


def _responses(lines: Iterable[Entry]) -> Iterator[bytes]:
    """Gives each response's digest, its offset, and the bytes that a revisit could save of it."""
    for it in lines:
        if not (it.is_carried or it.is_readable_copy or it.url.startswith("urn:")):
            has_payload = it.mime != REVISIT and it.digest != _NO_PAYLOAD
            yield f"{it.digest} {it.offset} {it.length if has_payload else 0}\n".encode()
