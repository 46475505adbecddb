"""Follows a live stream until enough of it is archived."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import groupby
from time import monotonic

from crawlyard.capture.streams.files import POLL_SECONDS, Shortfall, StreamFiles
from crawlyard.capture.streams.requests import StreamRequests
from crawlyard.content.streams.manifest import LIVE_SECONDS, Manifest, Piece

SHORTEST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.5, 5
STALLED_POLLS = 6
"""A stream that has not grown for so many polls, three segments' time, has ended."""

Tracks = dict[str, list[Piece]]


async def record_live(
    first: Manifest,
    poll: Callable[[], Awaitable[Manifest | None]],
    files: StreamFiles,
    requests: StreamRequests,
    into: Shortfall,
) -> Tracks:
    """Archives what `first` offers and what follows it. Returns the segments that can be played."""
    tracks = {name: list(pieces) for name, pieces in (first.tracks or {}).items()}
    # Twice the length, because a slow site must not keep the page for ever.
    give_up, idle_polls, wanted = monotonic() + 2 * LIVE_SECONDS, 0, first.files
    while True:
        polled_at = monotonic()
        await files.fetch_all(wanted, requests, into)
        if into.problem or idle_polls >= STALLED_POLLS or monotonic() > give_up:
            break
        if all(seconds_of(it) >= LIVE_SECONDS for it in tracks.values() if it) and any(
            tracks.values()
        ):
            break
        longest = max((it[-1].seconds for it in tracks.values() if it), default=2)
        due = polled_at + min(max(longest / 2, SHORTEST_POLL_SECONDS), LONGEST_POLL_SECONDS)
        while monotonic() < due and not files.means.has_ended():  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)
        if files.means.has_ended():
            break
        offered = (await poll() or Manifest()).tracks or {}
        added = [it for name, kept in tracks.items() for it in _extend(kept, offered.get(name, []))]
        idle_polls = 0 if added else idle_polls + 1
        wanted = list(dict.fromkeys(url for it in added for url in it.files))
    return {name: _longest_whole_run(pieces, into.missing) for name, pieces in tracks.items()}


def seconds_of(pieces: list[Piece]) -> float:
    return sum(it.seconds for it in pieces)


def _extend(kept: list[Piece], offered: list[Piece]) -> list[Piece]:
    """Appends the segments that are new, and returns them. After a gap it takes no more."""
    if kept and offered and offered[0].start > kept[-1].end:
        return []
    count, seconds = len(kept), seconds_of(kept)
    for piece in offered:
        if seconds < LIVE_SECONDS and (not kept or piece.start > kept[-1].start):
            kept.append(piece)
            seconds += piece.seconds
    return kept[count:]


def _longest_whole_run(pieces: list[Piece], missing: set[str]) -> list[Piece]:
    runs = groupby(pieces, lambda it: missing.isdisjoint(it.files))
    return max((list(run) for is_whole, run in runs if is_whole), key=len, default=[])
