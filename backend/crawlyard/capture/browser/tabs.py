"""Keeps a worker's browser and its tabs. Each is made when first needed, and again if it fails."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from crawlyard.capture.browser.devtools import BrowserFailed, DevTools
from crawlyard.capture.browser.tab import Tab, TabSettings
from crawlyard.capture.sessions import Session
from crawlyard.protocol.messages import BrowserSpec

PAGES_PER_TAB = 200
"""A tab's cache and its renderer grow with each page."""


@dataclass
class _Place:
    """Room for one tab, with the session that it belongs to and the pages that it has shown."""

    tab: Tab | None = None
    session: Session | None = None
    pages: int = 0


class Tabs:
    """A pool with a fixed number of tabs in one browser."""

    def __init__(self, spec: BrowserSpec, scratch: Path, settings: TabSettings, count: int) -> None:
        self.prepare: Callable[[Tab], Awaitable[object]] | None = None
        """Gets each new tab."""
        self._spec = spec
        self._scratch = scratch
        self._settings = settings
        self._browser: DevTools | None = None
        self._launching = asyncio.Lock()
        self._places: asyncio.Queue[_Place] = asyncio.Queue()
        self._all = [_Place() for _ in range(count)]
        for place in self._all:
            self._places.put_nowait(place)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for place in self._all:
            if place.tab:
                place.tab.proxy.close()
        await self._quit()

    async def browser(self) -> DevTools:
        async with self._launching:
            if self._browser is None or not self._browser.is_alive:
                await self._quit()
                self._browser = await DevTools.launch(self._spec, self._scratch)
            return self._browser

    @asynccontextmanager
    async def take(self, session: Session | None = None) -> AsyncIterator[Tab]:
        """Lends a tab.

        Sessions share none, so nothing that a page stores passes from one to another.
        """
        place = await self._places.get()
        try:
            worn = place.pages >= PAGES_PER_TAB or (
                place.tab and (place.tab.failure or place.tab.is_spent)
            )
            if worn or place.session is not session:
                await self._empty(place)
            if place.tab is None:
                agent = (session and session.state.user_agent) or self._settings.user_agent
                place.tab = Tab(await self.browser(), replace(self._settings, user_agent=agent))
                place.session, place.pages = session, 0
                await place.tab.open()
                if self.prepare:
                    await self.prepare(place.tab)
            place.pages += 1
            yield place.tab
        except BaseException as error:
            if place.tab:
                place.tab.failure = place.tab.failure or "The tab was left in the middle of a page"
                if isinstance(error, BrowserFailed):  # A hung page would go on using the CPU.
                    await self._empty(place)
            raise
        finally:
            self._places.put_nowait(place)

    @asynccontextmanager
    async def take_once(self, settings: TabSettings) -> AsyncIterator[Tab]:
        """Lends a new tab, which is then closed with all that it has stored."""
        place = await self._places.get()
        try:
            await self._empty(place)
            place.tab = Tab(await self.browser(), settings)
            await place.tab.open()
            yield place.tab
        finally:
            try:
                await asyncio.shield(self._empty(place))
            finally:
                self._places.put_nowait(place)

    async def _empty(self, place: _Place) -> None:
        tab, place.tab, browser = place.tab, None, self._browser
        try:
            if tab:
                await tab.close()
        except BrowserFailed:
            if tab and tab.browser is browser:  # It is the browser itself that hangs.
                await self._quit()

    async def _quit(self) -> None:
        browser, self._browser = self._browser, None
        if browser:
            await browser.close()
            await asyncio.to_thread(shutil.rmtree, browser.folder, ignore_errors=True)
