"""Reads and writes a manifest of either kind. These are the calls that a sandbox runs."""

from crawlyard.content.streams.dash import finish_dash, read_dash
from crawlyard.content.streams.hls import finish_hls, read_hls
from crawlyard.content.streams.manifest import Kind, Manifest, Piece


def read_manifest(
    kind: Kind, data: bytes, url: str, imported: dict[str, str], now: float
) -> Manifest | None:
    """Reads a manifest that was served from `url` at the time `now`. None if it is malformed."""
    try:
        return read_hls(data, url, imported) if kind == "hls" else read_dash(data, url, now)
    except (ValueError, OverflowError, RecursionError):
        return None


def finish_manifest(
    kind: Kind, data: bytes, url: str, kept: dict[str, list[Piece]]
) -> bytes | None:
    """Writes a live manifest again with an end, and with only the segments that were kept."""
    return finish_hls(data, kept) if kind == "hls" else finish_dash(data, url, kept)
