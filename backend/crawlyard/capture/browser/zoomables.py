"""Fetches the tiles of a zoomable picture that a reader would get by zooming in anywhere.

The clicks zoom into the middle only, which shows how the tiles are named and how deep they go.
"""

import asyncio
import re
from collections.abc import Callable, Collection, Iterable
from itertools import islice
from time import monotonic

import orjson

from crawlyard.capture.browser.traffic import PageTraffic
from crawlyard.urls.scope import same_site
from crawlyard.urls.tiles import (
    DEEPEST_LEVEL,
    IiifPicture,
    Pyramid,
    Tile,
    children,
    find_iiif_pictures,
    find_pyramids,
    parent,
)

MAX_TILES = 5000
"""For each page."""
MAP_TILES = 300
"""Another site's map of the world has no end, and its operator forbids copying it in bulk."""
AT_ONCE = 32
TOO_MANY = "A zoomable picture has more tiles than could be fetched, so it is sharp only in part"


class Zoomables:
    """The zoomable pictures of one page."""

    def __init__(
        self, traffic: PageTraffic, url: str, deadline: float, stop: Callable[[], bool]
    ) -> None:
        self._traffic = traffic
        self._url = url
        self._deadline = deadline
        self._stop = stop
        self._room = MAX_TILES
        self._is_cut = False

    async def fetch(self, first_view: Collection[str]) -> str | None:
        """Fetches the tiles, and says what is missing, if anything."""
        loaded = {
            url: it for url, it in self._traffic.activity.resources.items() if it.status == 200
        }
        pictures = find_iiif_pictures(loaded)
        for picture in pictures:
            await self._fetch_iiif(picture)
        bases = tuple(it.base for it in pictures)
        tiles = (
            url
            for url, it in loaded.items()
            if (it.mime.startswith("image/") or "protobuf" in it.mime or "tile" in it.mime)
            and not url.startswith(bases)
        )
        for pyramid in find_pyramids(tiles):
            # A viewer that does not know its picture's edges asks beyond them.
            everything = self._traffic.activity.resources
            self._traffic.guesses.update(it for it in everything if it.startswith(pyramid.parts[0]))
            if "/TileGroup" in pyramid.url((0, 0, 0)):
                await self._fetch_zoomify(pyramid)
            else:
                await self._fetch_pyramid(pyramid, set(first_view))
        return TOO_MANY if self._is_cut else None

    async def _fetch_iiif(self, picture: IiifPicture) -> None:
        if response := await self._traffic.guess(f"{picture.base}/info.json"):
            try:
                urls = list(
                    islice(picture.tiles(orjson.loads(response.content(2**20))), MAX_TILES + 1)
                )
            except (ValueError, LookupError, TypeError, ZeroDivisionError):
                return  # The viewer could not have used it either.
            await self._existing(urls)

    async def _fetch_zoomify(self, pyramid: Pyramid) -> None:
        """Its folders hold 256 tiles each, counted row by row from the coarsest level."""
        columns = rows = 1
        before = 0

        def url(level: int, x: int, y: int, width: int) -> str:
            folder = f"/TileGroup{(before + y * width + x) // 256}/"
            return re.sub(r"/TileGroup\d+/", folder, pyramid.url((level, x, y)))

        for level in range(DEEPEST_LEVEL):
            if level:  # Each side is twice that of the level before, or one less.
                last_column = url(level, 2 * columns - 1, 0, 2 * columns)
                columns = 2 * columns - (not await self._existing([last_column]))
                last_row = url(level, 0, 2 * rows - 1, columns)
                rows = 2 * rows - (not await self._existing([last_row]))
            if not await self._existing([url(level, 0, 0, columns)]):
                return
            await self._existing(
                [url(level, x, y, columns) for y in range(rows) for x in range(columns)]
            )
            before += columns * rows

    async def _fetch_pyramid(self, pyramid: Pyramid, first_view: set[str]) -> None:
        seen, deepest = pyramid.seen, max(pyramid.seen)[0]
        shown = [it for it, url in seen.items() if url in first_view] or list(seen)
        top = min(it[0] for it in shown)
        has_corner = any(it[1:] in ((0, 0), (0, -1)) for it in shown)
        is_map = not has_corner and not same_site(self._url, seen[shown[0]])
        room = MAP_TILES if is_map else MAX_TILES

        async def existing(tiles: Iterable[Tile]) -> list[Tile]:
            urls = {seen.get(it) or pyramid.url(it): it for it in dict.fromkeys(tiles)}
            return [urls[it] for it in await self._existing(list(urls))]

        level = [it for it in shown if it[0] == top]
        above = level
        while above and above[0][0] > 0:  # A smaller window starts with a coarser level.
            above = await existing(map(parent, above))
        for number in range(top + 1, deepest + 1):
            wanted = [it for tile in level for it in children(tile)]
            wanted += [it for it in (shown if is_map else seen) if it[0] == number]
            if is_map and (room := room - len(set(wanted))) < 0:
                return
            level = await existing(wanted)

    async def _existing(self, urls: list[str]) -> list[str]:
        """Fetches those that the page has not loaded, and returns those that the site has."""
        loaded = self._traffic.activity.resources
        found = [it for it in urls if it in loaded and loaded[it].status == 200]
        unknown = [it for it in urls if it not in loaded]
        for start in range(0, len(unknown), AT_ONCE):
            if self._room <= 0 or monotonic() > self._deadline or self._stop():
                self._is_cut = True
                break
            some = unknown[start : start + AT_ONCE]
            self._room -= len(some)
            exist = await asyncio.gather(*map(self._traffic.exists, some))
            found += [url for url, it in zip(some, exist, strict=True) if it]
        return found
