"""Takes still pictures from a video, at even distances."""

import base64
import io
from collections.abc import Iterator
from typing import Any

import av
from av.container import InputContainer

from crawlyard.documents.child_protocol import (
    Output,
    ToolRefused,
    ToolRequest,
    corrupt,
    tool_broken,
)
from crawlyard.documents.engines.media import duration_ms, open_recording

MAX_SIDE = 640


def run(request: ToolRequest, output: Output) -> None:
    with open_recording(request) as container:
        if not container.streams.video:
            raise ToolRefused("unsupported_format", "The recording has no picture.")
        duration = duration_ms(container) or _measured_ms(container)
        output.facts(durationMs=duration)
        times = set()
        for time, frame in _stills(container, duration, request.frames):
            if time not in times:
                times.add(time)
                output.send("frame", {"timeMs": time, "image": _data_url(frame)})
        if not times:
            raise corrupt()


def probe(_: ToolRequest) -> dict[str, Any]:
    file = io.BytesIO()
    with av.open(file, "w", "avi") as made:
        stream = made.add_stream("mpeg4", 1, width=64, height=64)
        made.mux([*stream.encode(av.VideoFrame(64, 64, "yuv420p")), *stream.encode()])
    with av.open(io.BytesIO(file.getvalue()), "r") as container:
        if not [_data_url(frame) for _, frame in _stills(container, 1000, 1)]:
            raise tool_broken("FFmpeg does not read a sample")
    return {}


def _measured_ms(container: InputContainer) -> int:
    """Measures the length of a live recording, which does not say how long it is."""
    packets = container.demux(container.streams.video[0])
    return max((int(it.pts * it.time_base * 1000) for it in packets if it.pts), default=0)


def _stills(
    container: InputContainer, duration: int, count: int
) -> Iterator[tuple[int, av.VideoFrame]]:
    """The frame that shows in the middle of each of `count` equal parts."""
    start = container.start_time or 0
    for number in range(count):
        wanted, shown = duration * (2 * number + 1) // (2 * count), None
        container.seek(start + wanted * av.time_base // 1000)
        for frame in container.decode(container.streams.video[0]):
            time = max(round((frame.time or 0) * 1000) - start * 1000 // av.time_base, 0)
            if shown and time > wanted:
                break
            shown = time, frame
        if shown:
            yield shown


def _data_url(frame: av.VideoFrame) -> str:
    image = frame.to_image()
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    file = io.BytesIO()
    image.rotate(frame.rotation, expand=True).save(file, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
