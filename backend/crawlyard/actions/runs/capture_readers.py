"""Opens readers of captures that act on the damage which they run into."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.runs.write_off import WriteOffs
from crawlyard.archive.untrusted import BadArchive
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.runs.segments import Segment, SegmentStore
from crawlyard.errors import NotFound
from crawlyard.retrieval.archives import ArchiveRow, StoredArchives
from crawlyard.retrieval.reader import CaptureReader


@dataclass
class CaptureReaders:
    _files: FileStore
    _segments: SegmentStore
    _archives: StoredArchives
    _file_damage: FileDamage
    _write_offs: WriteOffs

    @contextmanager
    def open(self) -> Iterator[CaptureReader]:
        """Gives a reader that raises FileDamaged if damage keeps it from a record."""
        reader = CaptureReader(self._files, self._segments, self._archives, self._check)
        with closing(reader):
            yield reader

    async def _check(self, row: ArchiveRow, error: Exception) -> None:
        if isinstance(row, Segment):
            await self._write_offs.check_segments([row])
            return
        with suppress(NotFound, BadArchive):  # It was deleted meanwhile, or uploaded like that.
            async with self._file_damage.naming_damage(row):
                raise error
