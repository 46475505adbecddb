"""Works out all the tiles of a zoomable picture from the few that a viewer has asked for.

Deep Zoom, maps and most others put a level, a column and a row into each URL. IIIF names a region,
and describes its picture in an `info.json`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations
from math import ceil
from typing import Any

Tile = tuple[int, int, int]
"""Level, column and row."""

FEWEST_TILES = 4
DEEPEST_LEVEL = 30
_NUMBER = re.compile(r"((?<=[/=_])-\d{1,9}(?!\d)|(?<!\d)\d{1,9}(?!\d))")
_IIIF = re.compile(r"(.+)/(?:\d+,\d+,\d+,\d+|full)/(\d+,\d*|full|max)/(0/\w+\.\w+(?:\?.*)?)")


@dataclass(frozen=True)
class Pyramid:
    """The URLs of one picture, whose tiles each split into four on the next level."""

    parts: tuple[str, ...]
    """A URL, split so that every second part is a number."""
    places: tuple[int, ...]
    """Which parts are the level, the column and the row."""
    seen: dict[Tile, str]

    def url(self, tile: Tile) -> str:
        numbers = dict(zip(self.places, map(str, tile), strict=True))
        return "".join(numbers.get(at, it) for at, it in enumerate(self.parts))


def children(tile: Tile) -> list[Tile]:
    level, column, row = tile
    return [(level + 1, 2 * column + x, 2 * row + y) for x in (0, 1) for y in (0, 1)]


def parent(tile: Tile) -> Tile:
    return tile[0] - 1, tile[1] >> 1, tile[2] >> 1


def find_pyramids(urls: Iterable[str]) -> list[Pyramid]:
    """Finds the pyramids among the URLs of a page's pictures."""
    alike: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for url in urls:
        if 7 <= len(parts := _split(url)) <= 41:
            # Maps spread their tiles over hosts such as `a.` and `b.`.
            alike[(re.sub(r"//\w\.", "//", parts[0]), *parts[2::2])].append(parts)
    return [it for group in alike.values() if len(group) >= FEWEST_TILES for it in _among(group)]


def _split(url: str) -> list[str]:
    start = url.index("/", 8) if "/" in url[8:] else len(url)
    first, *rest = _NUMBER.split(url[start:])
    return [url[:start] + first, *rest]


def _among(group: list[list[str]]) -> list[Pyramid]:
    """Tries each three numbers that vary. Any others tell one picture from another."""
    varying = [at for at in range(1, len(group[0]), 2) if len({it[at] for it in group}) > 1]
    best: list[Pyramid] = []
    for three in combinations(varying[-5:], 3):
        pictures: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
        for parts in group:
            pictures[tuple(parts[at] for at in varying if at not in three)].append(parts)
        for places in permutations(three):
            found = [it for own in pictures.values() if (it := _pyramid(own, places))]
            best = max(best, found, key=lambda some: sum(len(it.seen) for it in some))
    return best


def _pyramid(group: list[list[str]], places: tuple[int, ...]) -> Pyramid | None:
    level, column, row = places
    seen = {(int(it[level]), int(it[column]), int(it[row])): "".join(it) for it in group}
    levels = sorted({it[0] for it in seen})
    if (
        len(seen) < FEWEST_TILES
        or len(levels) < 2
        or not 0 <= levels[0] < levels[-1] <= DEEPEST_LEVEL
    ):
        return None
    deeper = [it for it in seen if it[0] > levels[0]]
    nested = sum(_has_ancestor(it, seen, levels[0]) for it in deeper)
    has_square = any(
        {(z, x + 1, y), (z, x, y + 1), (z, x + 1, y + 1)} <= seen.keys() for z, x, y in seen
    )
    return (
        Pyramid(tuple(group[0]), places, seen)
        if has_square and nested >= 0.8 * len(deeper)
        else None
    )


def _has_ancestor(tile: Tile, seen: Collection[Tile], top: int) -> bool:
    while tile[0] > top:
        if (tile := parent(tile)) in seen:
            return True
    return False


@dataclass(frozen=True)
class IiifPicture:
    base: str
    ending: str
    names_height: bool
    """Whether the viewer asks for `width,height`, as in version 3, or for `width,`."""

    def tiles(self, info: dict[str, Any]) -> Iterator[str]:
        """Yields the URLs in the specification's canonical form, from the coarsest on."""
        width, height = int(info["width"]), int(info["height"])
        for tiling in info.get("tiles", [])[:1]:
            across, down = int(tiling["width"]), int(tiling.get("height", tiling["width"]))
            for scale in sorted(map(int, tiling["scaleFactors"]), reverse=True):
                for y in range(0, height, down * scale):
                    for x in range(0, width, across * scale):
                        w, h = min(across * scale, width - x), min(down * scale, height - y)
                        is_whole = (w, h) == (width, height)
                        region = "full" if is_whole else f"{x},{y},{w},{h}"
                        size = f"{ceil(w / scale)},{ceil(h / scale) if self.names_height else ''}"
                        yield f"{self.base}/{region}/{size}/{self.ending}"


def find_iiif_pictures(urls: Collection[str]) -> list[IiifPicture]:
    """Finds the pictures of which a page has loaded both a tile and the description."""
    found = {}
    for url in urls:
        match = _IIIF.fullmatch(url)
        if match and "," in match[2] and f"{match[1]}/info.json" in urls:
            found[match[1]] = IiifPicture(match[1], match[3], not match[2].endswith(","))
    return list(found.values())
