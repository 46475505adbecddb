"""Opens a recording with FFmpeg's libraries."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from crawlyard.documents.orders import Order, corrupt

_DEMUXERS = {"ogv": "ogg"}


@contextmanager
def open_recording(order: Order) -> Iterator[InputContainer]:
    """Only as the format that was sniffed. A playlist could name other files, or URLs."""
    demuxer = _DEMUXERS.get(order.format, order.format)
    try:
        with (
            Path(order.path).open("rb") as file,
            av.open(file, "r", demuxer, metadata_errors="ignore") as container,
        ):
            yield container
    except av.FFmpegError:
        raise corrupt() from None


def duration_ms(container: InputContainer) -> int | None:
    return container.duration * 1000 // av.time_base if container.duration else None
