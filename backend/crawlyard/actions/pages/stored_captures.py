"""What a stored WACZ holds for a URL."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from crawlyard.actions.platform import Platform
from crawlyard.archive.lookup import Captures
from crawlyard.content.compression import decompress
from crawlyard.domain.items.files import WaczFile

READ_AHEAD_BYTES = 2**18


@contextmanager
def open_captures(platform: Platform, file: WaczFile) -> Iterator[Captures]:
    """Blocks. Raises ObjectMissing if the file is deleted meanwhile."""
    with (
        platform.objects.open(file.key, file.size, READ_AHEAD_BYTES) as stored,
        closing(Captures(stored, decompress, platform.settings.scratch_dir)) as captures,
    ):
        yield captures
