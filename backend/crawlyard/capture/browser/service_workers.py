"""Captures the responses that a site's service worker makes, which no server ever sends.

No site's worker runs in replay. So a page is first shown without it, as replay will show it. It is
then shown with it, and what the worker answers is archived under the URL that the page asked for.
"""

import asyncio
import base64
from contextlib import suppress
from dataclasses import dataclass

from crawlyard.capture.browser.devtools import BrowserFailed, Message
from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.browser.traffic import PageTraffic
from crawlyard.capture.recent import Recent
from crawlyard.urls.parse import origin_of

IDLE_PAGES = 2
"""Most workers only cache. One that has made nothing on so many pages is no longer started."""
MAX_RESPONSES = 1000
BUFFER_BYTES = 64 * 2**20
NOT_REPLAYABLE = "It waits for its service worker before it loads {}, and none runs in replay"


@dataclass(frozen=True)
class MadeResponse:
    content_type: str
    content: bytes


class WorkerResponses:
    """Decides whether one page needs its service worker, and collects what that makes."""

    def __init__(self, tab: Tab, traffic: PageTraffic, url: str, idle_pages: Recent[int]) -> None:
        self.made: dict[str, MadeResponse] = {}
        self._tab = tab
        self._traffic = traffic
        self._url = url
        self._idle_pages = idle_pages
        """By a worker's script. It also has each page whose visit with a worker has not ended."""
        self._asked_without: set[str] | None = None
        self._urls: dict[str, str] = {}
        self._heads: dict[str, Message] = {}
        self._reading: list[asyncio.Task[None]] = []

    def is_needed(self) -> bool:
        # A page that its worker has broken gets its second attempt without it.
        if not (script := self._traffic.service_worker) or self._idle_pages.get(self._url):
            return False
        return self._lacks_something() or (self._idle_pages.get(script) or 0) < IDLE_PAGES

    async def allow(self) -> None:
        tab = self._tab
        self._idle_pages.put(self._url, 1)
        self._asked_without = {it.partition("?")[0] for it in tab.activity.resources}
        self._traffic.allows_service_worker = tab.is_spent = True
        tab.watchers.append(self._note)
        sizes = {"maxTotalBufferSize": BUFFER_BYTES, "maxResourceBufferSize": BUFFER_BYTES}
        await tab.send("Network.enable", maxPostDataSize=1, **sizes)

    async def came_too_late(self) -> bool:
        """Whether the page has asked for things before the worker took control, as most do."""
        if self._traffic.seen.get(self._traffic.service_worker or "", (0,))[0] != 200:
            return False
        is_in_control = await self._tab.evaluate("!!navigator.serviceWorker?.controller")
        return not is_in_control or self._lacks_something()

    async def unasked_in_replay(self) -> str | None:
        """A URL that the worker has answered, and that the page did not ask for without it."""
        await self.finish()
        asked = self._asked_without or ()
        return next((it for it in self.made if it.partition("?")[0] not in asked), None)

    async def finish(self) -> None:
        await asyncio.gather(*self._reading)

    def note_use(self) -> None:
        if self._asked_without is not None and (script := self._traffic.service_worker):
            self._idle_pages.discard(self._url)
            self._idle_pages.put(
                script, 0 if self.made else (self._idle_pages.get(script) or 0) + 1
            )

    def _lacks_something(self) -> bool:
        own = origin_of(self._traffic.service_worker or "")
        return any(
            it.status >= 400 and origin_of(url) == own and it.type != "other"
            for url, it in self._tab.activity.resources.items()
        )

    def _note(self, method: str, event: Message) -> None:
        request = event.get("requestId", "")
        if method == "Network.requestWillBeSent" and event["request"]["method"] == "GET":
            self._urls[request] = event["request"]["url"]
        elif method == "Network.responseReceived" and request in self._urls:
            head, url = event["response"], self._urls[request]
            is_built = head.get("serviceWorkerResponseSource") == "fallback-code"
            was_served = self._traffic.seen.get(url, (0,))[0] == 200
            is_own = head.get("fromServiceWorker") and (is_built or not was_served)
            is_page = event["frameId"] == self._tab.main_frame and event["type"] == "Document"
            if (
                is_own
                and head["status"] == 200
                and not is_page
                and len(self._heads) < MAX_RESPONSES
            ):
                self._heads[request] = head
        elif method == "Network.loadingFinished" and request in self._heads:
            self._reading.append(asyncio.create_task(self._read(request)))

    async def _read(self, request: str) -> None:
        head = self._heads[request]
        with suppress(BrowserFailed):
            got = await self._tab.send("Network.getResponseBody", requestId=request)
            mime = head["mimeType"] or "application/octet-stream"
            self.made[self._urls[request]] = (
                MadeResponse(mime, base64.b64decode(got["body"]))
                if got["base64Encoded"]
                else MadeResponse(f"{mime}; charset=utf-8", got["body"].encode(errors="replace"))
            )
