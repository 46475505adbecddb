"""What a stored WACZ holds for a URL."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from crawlyard.archive.lookup import Captures
from crawlyard.content.compression import decompress
from crawlyard.domain.items.files import WaczFile
from crawlyard.settings import Settings
from crawlyard.storage.objects import ObjectStore

READ_AHEAD_BYTES = 2**18


@dataclass
class StoredCaptures:
    _settings: Settings
    _objects: ObjectStore

    @contextmanager
    def open_captures(self, file: WaczFile) -> Iterator[Captures]:
        """Blocks. Raises ObjectMissing if the file is deleted meanwhile."""
        with (
            self._objects.open(file.key, file.size, READ_AHEAD_BYTES) as stored,
            closing(Captures(stored, decompress, self._settings.scratch_dir)) as captures,
        ):
            yield captures
