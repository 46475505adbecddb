"""Lists the segments of one DASH Representation, in whichever way its manifest addresses them."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from xml.etree.ElementTree import Element, SubElement

from crawlyard.content.streams.dash_xml import children, integer, name_of
from crawlyard.content.streams.manifest import LIVE_SECONDS, Piece
from crawlyard.urls.parse import resolve, resolve_all, without_fragment

ADDRESSING = ("SegmentTemplate", "SegmentList", "SegmentBase")
_IDENTIFIER = re.compile(
    r"\$(RepresentationID|Number|Time|Bandwidth|)(?:%0?(\d{0,2})([diuxXo]))?\$"
)


class Track:
    """A Representation, with what it inherits from the elements around it."""

    def __init__(self, path: list[Element], url: str, length: Fraction | None) -> None:
        """`path` leads from the MPD to the Representation. `length` is its Period's, in seconds."""
        self.path = path
        self._length = length
        self._url = self._base = url
        for level in path:
            if bases := children(level, "BaseURL"):
                self._base = resolve(self._base, (bases[0].text or "").strip()) or self._base
        found = [it for level in path for it in children(level, *ADDRESSING)]
        self._way = name_of(found[-1]) if found else ""
        self._levels = [it for it in found if name_of(it) == self._way]
        self._settings = {name: value for it in self._levels for name, value in it.items()}
        self._listed = self._inherited("SegmentURL")
        self._scale = max(1, integer(self._settings.get("timescale"), 1))
        self._offset = integer(self._settings.get("presentationTimeOffset"))

    @property
    def is_segmented(self) -> bool:
        return bool(self._settings.get("media") or self._listed)

    @property
    def has_no_end(self) -> bool:
        """Whether nothing says how many segments there are."""
        is_counted = self._listed or self._inherited("SegmentTimeline")
        is_bounded = self._length is not None or "endNumber" in self._settings
        return "duration" in self._settings and self.is_segmented and not (is_counted or is_bounded)

    def headers(self) -> list[str]:
        """The files that are needed whichever segment is played. That may be the whole track."""
        names = ("Initialization", "RepresentationIndex")
        references = [it.get("sourceURL", "") for name in names for it in self._inherited(name)]
        if template := self._settings.get("initialization"):
            references.append(self._filled(template, 0, 0))
        if not self.is_segmented:
            references.append("")
        return self._resolved(references)

    def pieces(self, window: tuple[Fraction, Fraction] | None = None) -> Iterator[Piece]:
        """Yields the segments. Of a live stream, only those that end within `window`.

        The window is in seconds from the start of the Period.
        """
        if not self.is_segmented:
            return
        first_number = integer(self._settings.get("startNumber"), 1)
        count: float = len(self._listed) or math.inf
        if "endNumber" in self._settings:
            count = min(count, integer(self._settings["endNumber"]) - first_number + 1)
        for index, start, duration in self._times(window):
            if index >= count:
                return
            number = first_number + index
            if self._listed:
                own = self._listed[index]
                references = [own.get("media", ""), *filter(None, [own.get("index")])]
            else:
                templates = filter(None, map(self._settings.get, ("media", "index")))
                references = [self._filled(it, number, start) for it in templates]
            files = tuple(self._resolved(references))
            yield Piece(start, start + duration, duration / self._scale, files, number)

    def seconds_at(self, ticks: int) -> Fraction:
        return Fraction(ticks - self._offset, self._scale)

    def fixed_addressing(self, pieces: list[Piece], start: Fraction) -> Element:
        """Describes just these segments, for a Period that begins `start` seconds later."""
        prefix = self.path[0].tag.removesuffix("MPD")
        names = ("media", "initialization", "index")
        fixed = Element(
            f"{prefix}{self._way}",
            {name: self._settings[name] for name in names if name in self._settings},
            timescale=str(self._scale),
            startNumber=str(pieces[0].number),
            presentationTimeOffset=str(self._offset + round(start * self._scale)),
        )
        fixed.extend(self._inherited("Initialization"))
        timeline = SubElement(fixed, f"{prefix}SegmentTimeline")
        for it in pieces:
            SubElement(timeline, f"{prefix}S", t=str(it.start), d=str(it.end - it.start))
            if self._listed and it.files:
                SubElement(fixed, f"{prefix}SegmentURL", media=it.files[0])
        return fixed

    def _times(self, window: tuple[Fraction, Fraction] | None) -> Iterator[tuple[int, int, int]]:
        """Yields each segment's index, start and duration, without counting through a live past."""
        index = 0
        is_by_clock = not (self._listed or self._inherited("SegmentTimeline"))
        for start, duration, count in self._runs():
            first, stop = 0, count
            if window and (is_by_clock or count is None):
                since, until = (self._offset + it * self._scale - start for it in window)
                first, complete = max(0, math.ceil(since / duration) - 1), until // duration
                stop = complete if count is None else min(count, complete)
            elif window and count:  # It lists what it has, whatever our clock says.
                first = max(0, count - math.ceil(LIVE_SECONDS * self._scale / duration))
            for at in range(first, stop or 0):
                yield index + at, start + at * duration, duration
            index += count or 0

    def _runs(self) -> Iterator[tuple[int, int, int | None]]:
        """Yields the start, duration and count of each run of equal segments. None is no end."""
        end = None if self._length is None else self._offset + self._length * self._scale
        timelines = self._inherited("SegmentTimeline")
        if not timelines:
            duration = integer(self._settings.get("duration"))
            count = len(self._listed) or None
            if duration <= 0:
                yield self._offset, 1, count or 1
                return
            if count is None and end is not None:
                count = math.ceil((end - self._offset) / duration)
            if count is None and "endNumber" in self._settings:
                count = integer(self._settings["endNumber"]) + 1
            yield self._offset, duration, count
            return
        entries, time = children(timelines[0], "S"), 0
        for entry, following in zip(entries, [*entries[1:], None], strict=False):
            time, duration = integer(entry.get("t"), time), max(1, integer(entry.get("d")))
            count = integer(entry.get("r")) + 1
            if count <= 0:  # It repeats until the next entry, or until the Period ends.
                until = following.get("t") if following is not None else None
                stop = end if until is None else Fraction(integer(until))
                count = None if stop is None else math.ceil((stop - time) / duration)
            if count and end is not None:
                count = max(0, min(count, math.ceil((end - time) / duration)))
            yield time, duration, count
            time += duration * (count or 0)

    def _inherited(self, name: str) -> list[Element]:
        return next(filter(None, (children(it, name) for it in reversed(self._levels))), [])

    def _filled(self, template: str, number: int, time: int) -> str:
        own = self.path[-1]
        values = {"Number": number, "Time": time, "Bandwidth": integer(own.get("bandwidth"))}

        def fill(found: re.Match[str]) -> str:
            name, width, style = found.groups()
            if name not in values:
                return own.get("id", "") if name else "$"
            return format(
                values[name], f"0{width or 1}{style if style in ('x', 'X', 'o') else 'd'}"
            )

        return _IDENTIFIER.sub(fill, template)

    def _resolved(self, references: list[str]) -> list[str]:
        """An empty reference means the BaseURL, if that is a file."""
        is_file = self._base != self._url and not self._base.endswith("/")
        references = [without_fragment(it.strip()) for it in references if it or is_file]
        return resolve_all(self._base, references)
