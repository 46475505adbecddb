"""Opens a recording with FFmpeg's libraries."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from crawlyard.documents.child_protocol import ToolRequest, corrupt

_DEMUXERS = {"ogv": "ogg"}


@contextmanager
def open_recording(request: ToolRequest) -> Iterator[InputContainer]:
    """Opens the file only as the format that was sniffed, since a playlist could name other files
    or URLs.
    """
    demuxer = _DEMUXERS.get(request.format, request.format)
    try:
        with (
            Path(request.path).open("rb") as file,
            av.open(file, "r", demuxer, metadata_errors="ignore") as container,
        ):
            yield container
    except av.FFmpegError:
        raise corrupt() from None


def duration_ms(container: InputContainer) -> int | None:
    return container.duration * 1000 // av.time_base if container.duration else None
