"""Reads a DASH manifest, and writes the one that a player is to get in its place."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, islice
from xml.etree.ElementTree import Element

from crawlyard.content.streams import dash_xml
from crawlyard.content.streams.dash_track import ADDRESSING, Track
from crawlyard.content.streams.dash_xml import children, integer, name_of, remove, seconds
from crawlyard.content.streams.manifest import (
    LIVE_SECONDS,
    MAX_BANDWIDTH,
    MAX_FILES,
    MAX_PIXELS,
    PROTECTED,
    TOO_LONG,
    Manifest,
    Piece,
    latest,
)

CLOCK_MARGIN_SECONDS = 2
"""A live segment that is due by our clock may not be ready by the server's."""
ENCRYPTED = "Its stream is encrypted and names no key, so replay may not play it"
PARTS_MISSING = "Its stream has parts that the manifest does not list, which were not archived"

_CLEAR_KEY = {
    "urn:uuid:e2719d58-a985-b3c9-781a-b030af78d30e",
    "urn:uuid:1077efec-c0b2-4d02-ace3-3c1e52e2fb4b",
}
_ONLY_WHEN_LIVE = (
    "availabilityStartTime",
    "availabilityEndTime",
    "minimumUpdatePeriod",
    "timeShiftBufferDepth",
    "suggestedPresentationDelay",
)
_Period = tuple[Element, Fraction, Fraction | None]
"""A Period, with its start and its length in seconds."""


def read_dash(data: bytes, url: str, now: float) -> Manifest:
    """Reads a manifest that was served at the time `now`. It raises ValueError if it is no XML."""
    root = dash_xml.parse(data)
    is_reduced, needs_copy = _reduce(root)
    protections = (it for it in root.iter() if name_of(it) == "ContentProtection")
    schemes = {it.get("schemeIdUri", "").lower() for it in protections}
    lacks_key = bool(schemes) and schemes.isdisjoint(_CLEAR_KEY)
    if lacks_key and any(it.startswith("urn:uuid:") for it in schemes):
        return Manifest(problem=PROTECTED, is_replayable=False)
    if root.get("type") == "dynamic":
        manifest = _read_live(root, url, now)
        manifest.reduced = finish_dash(data, url, manifest.tracks or {})
    else:
        manifest = _read_static(root, url)
        manifest.reduced = dash_xml.write(root) if is_reduced else None
        manifest.needs_copy = needs_copy
    if lacks_key:
        manifest.problem, manifest.is_replayable = ENCRYPTED, False
    return manifest


def finish_dash(data: bytes, url: str, kept: dict[str, list[Piece]]) -> bytes | None:
    """Writes a static manifest of the segments that were kept of the live one in `data`."""
    root = dash_xml.parse(data)
    _reduce(root)
    named = {name: it for period in _periods(root) for name, it in _tracks(root, period, url)}
    tracks = {named[name]: pieces for name, pieces in kept.items() if pieces and name in named}
    if not tracks:
        return None
    # The part that has both picture and sound. Subtitles may have gaps.
    timed = [it for it in tracks if not _is_text(it.path[2])] or list(tracks)
    start = max(it.seconds_at(tracks[it][0].start) for it in timed)
    length = min(it.seconds_at(tracks[it][-1].end) for it in timed) - start
    if length <= 0:
        return None
    period = timed[0].path[1]
    fixed = {it.path[-1]: it.fixed_addressing(pieces, start) for it, pieces in tracks.items()}
    remove(period, children(period, *ADDRESSING, "EventStream"))
    for group in children(period, "AdaptationSet"):
        lacking = [it for it in children(group, "Representation") if it not in fixed]
        remove(group, lacking + children(group, *ADDRESSING, "InbandEventStream"))
        if not children(group, "Representation"):
            period.remove(group)
    for representation, addressing in fixed.items():
        remove(representation, children(representation, *ADDRESSING))
        representation.append(addressing)
    unwanted = children(root, "Period", "UTCTiming", "Location", "PatchLocation")
    remove(root, [it for it in unwanted if it is not period] + children(root, "ServiceDescription"))
    root.attrib = {name: it for name, it in root.items() if name not in _ONLY_WHEN_LIVE}
    duration = f"PT{float(length):.3f}S"
    root.attrib |= {"type": "static", "mediaPresentationDuration": duration}
    period.attrib |= {"start": "PT0S", "duration": duration}
    return dash_xml.write(root)


def _read_static(root: Element, url: str) -> Manifest:
    tracks = [track for period in _periods(root) for _, track in _tracks(root, period, url)]
    segments = (file for it in tracks for piece in it.pieces() for file in piece.files or [""])
    found = list(
        islice(chain((url for it in tracks for url in it.headers()), segments), MAX_FILES + 1)
    )
    manifest = Manifest(files=list(filter(None, dict.fromkeys(found[:MAX_FILES]))))
    is_remote = any(name.endswith(":href") for it in root.iter() for name in it.attrib)
    if len(found) > MAX_FILES:
        manifest.problem = TOO_LONG
    elif is_remote or any(it.has_no_end for it in tracks):
        manifest.problem, manifest.is_replayable = PARTS_MISSING, False
    return manifest


def _read_live(root: Element, url: str, now: float) -> Manifest:
    """Lists what the current Period offers."""
    began = dash_xml.moment(root.get("availabilityStartTime"))
    elapsed = Fraction(now) - began - CLOCK_MARGIN_SECONDS
    depth = seconds(root.get("timeShiftBufferDepth")) or Fraction(LIVE_SECONDS)
    # The oldest segments would be gone before they were fetched.
    reach = min(max(depth - 2 * CLOCK_MARGIN_SECONDS, depth / 2), Fraction(LIVE_SECONDS))
    periods = list(_periods(root))
    files, tracks = [], {}
    for period in [it for it in periods if it[1] <= elapsed][-1:] or periods[:1]:
        until = elapsed - period[1] if period[2] is None else min(elapsed - period[1], period[2])
        for name, track in _tracks(root, period, url):
            if track.is_segmented:
                offered = islice(track.pieces((until - reach, until)), MAX_FILES)
                tracks[name] = latest(list(deque(offered, maxlen=10 * LIVE_SECONDS)))
                files += track.headers() + [it for piece in tracks[name] for it in piece.files]
    return Manifest(files=list(dict.fromkeys(files))[:MAX_FILES], tracks=tracks)


def _reduce(root: Element) -> tuple[bool, bool]:
    """Leaves one Representation in each AdaptationSet, and one BaseURL at each level.

    It tells whether that changed anything, and whether replay would have kept more.
    """
    periods = children(root, "Period")
    groups = [it for period in periods for it in children(period, "AdaptationSet")]
    replay_reduces = root.tag == "MPD" and len(periods) == 1
    replay_reduces &= all(children(it, "Representation") for it in groups)
    is_reduced = needs_copy = False
    for group in groups:
        offered = children(group, "Representation")
        chosen = _as_replay_chooses(offered)
        if len(offered) < 2 or (chosen is None and _is_text(group)):
            continue
        is_reduced, needs_copy = True, needs_copy or chosen is None or not replay_reduces
        if chosen is None:
            chosen = min(offered, key=lambda it: integer(it.get("bandwidth")))
        remove(group, [it for it in offered if it is not chosen])
    for level in list(root.iter()):
        if mirrors := children(level, "BaseURL")[1:]:  # A player may draw lots among them.
            remove(level, mirrors)
            is_reduced = needs_copy = True
    return is_reduced, needs_copy


def _as_replay_chooses(offered: list[Element]) -> Element | None:
    """Goes through them in order: by size where that is within the limit, or else by bandwidth."""
    best, best_pixels, best_bandwidth = None, 0, 0
    for it in offered:
        pixels = integer(it.get("width")) * integer(it.get("height"))
        bandwidth = integer(it.get("bandwidth"))
        if 0 < pixels <= MAX_PIXELS:
            is_better = pixels > best_pixels
        else:
            is_better = best_bandwidth < bandwidth <= MAX_BANDWIDTH
        if is_better:
            best, best_pixels, best_bandwidth = it, pixels, bandwidth
    return best


def _periods(root: Element) -> Iterator[_Period]:
    periods, start = children(root, "Period"), Fraction(0)
    for period, following in zip(periods, [*periods[1:], None], strict=False):
        start = stated if (stated := seconds(period.get("start"))) is not None else start
        end = root.get("mediaPresentationDuration") if following is None else following.get("start")
        length = seconds(period.get("duration"))
        if length is None and (until := seconds(end)) is not None:
            length = until - start
        yield period, start, length
        start += length or 0


def _tracks(root: Element, period: _Period, url: str) -> Iterator[tuple[str, Track]]:
    """Yields a Period's tracks, under names that last from one live manifest to the next."""
    element, start, length = period
    for place, group in enumerate(children(element, "AdaptationSet")):
        for it in children(group, "Representation"):
            name = f"{element.get('id', start)} {place} {it.get('id')}"
            yield name, Track([root, element, group, it], url, length)


def _is_text(group: Element) -> bool:
    types = (it.get(name, "") for it in (group, *group) for name in ("contentType", "mimeType"))
    return any(it.startswith(("text", "application")) for it in types)
