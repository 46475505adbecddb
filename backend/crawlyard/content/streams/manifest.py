"""Says what a manifest of either kind lists, and how a manifest is recognised."""

import re
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["hls", "dash"]

MAX_MANIFEST_BYTES = 16 * 2**20
MAX_FILES = 100_000
"""Of one manifest. That is more than a day of picture and sound in segments of 2 s."""
LIVE_SECONDS = 60
"""How much of a live stream is kept."""
MANIFEST_HEAD_BYTES = 2048
MAX_PIXELS = 1280 * 720
MAX_BANDWIDTH = 2_000_000
"""With these two limits ReplayWeb.page chooses the one rendition that it offers to a player."""
REPLAY_TYPES: dict[Kind, tuple[str, ...]] = {
    "hls": ("application/vnd.apple.mpegurl", "application/x-mpegurl"),
    "dash": ("application/dash+xml",),
}
"""ReplayWeb.page takes a response for a manifest only if it has one of these types."""

PROTECTED = "Its stream is protected by DRM, so replay cannot play it"
TOO_LONG = f"Only the first {MAX_FILES:,} files of its stream were archived"
UNREADABLE = "Its stream was not archived, because the manifest cannot be read"

_HLS = re.compile(rb"(?:\xef\xbb\xbf)?\s*#EXTM3U\b")
_HLS_TAG = re.compile(rb"^\s*#EXT-X-", re.M)
_DASH = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<!--(?:(?!-->).)*-->|<(?:\?|!(?!--))[^>]*>)*<(?:\w+:)?MPD\b", re.S
)
_NAME = re.compile(r"[^?#]*[^/?#]\.(?:m3u8|mpd)(?:$|[?#])", re.I)


@dataclass(slots=True, frozen=True)
class Piece:
    """One segment of a live stream."""

    start: int
    end: int
    """These two place it among its neighbours: sequence numbers in HLS, and ticks in DASH."""
    seconds: float
    files: tuple[str, ...]
    """The segment, and the key and the header that it needs."""
    number: int = 0
    lines: tuple[str, ...] = ()
    """What describes it in an HLS playlist."""


@dataclass(slots=True)
class Manifest:
    """What a player would load for the rendition that replay offers. The URLs are absolute."""

    playlists: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    """What those playlists may import."""
    files: list[str] = field(default_factory=list)
    tracks: dict[str, list[Piece]] | None = None
    """Of a live stream: the segments that each track offers at this moment."""
    reduced: bytes | None = None
    """The manifest with only that rendition and with an end, if it differs from what was served."""
    needs_copy: bool = False
    """Replay would not arrive at `reduced` by itself."""
    problem: str | None = None
    is_replayable: bool = True


def kind_of(head: bytes) -> Kind | None:
    """Recognises a manifest by its first bytes, since servers give it any type.

    A radio station's list of addresses also begins with #EXTM3U, but has none of HLS's tags.
    """
    if _HLS.match(head):
        return "hls" if _HLS_TAG.search(head) else None
    return "dash" if _DASH.match(head) else None


def is_named_as_manifest(url: str) -> bool:
    return _NAME.match(url) is not None


def latest(pieces: list[Piece]) -> list[Piece]:
    """The end of a live track, as much of it as is kept."""
    seconds, first = 0.0, len(pieces)
    while first and seconds < LIVE_SECONDS:
        first -= 1
        seconds += pieces[first].seconds
    return pieces[first:]
