"""Captures whole the HLS and DASH streams whose manifests a page in the browser asks for.

The player is shown the manifest that replay will show it, so it loads no other rendition and does
not follow a live stream. What it has not loaded is fetched once the tab has left the page.
"""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from crawlyard.capture.fetcher import Request
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.reader import read_within_limits
from crawlyard.capture.response import Body, Response
from crawlyard.capture.sessions import Session
from crawlyard.capture.streams.capture import MAX_STREAMS, Streams
from crawlyard.capture.streams.files import outcome_of
from crawlyard.capture.streams.reading import Reading
from crawlyard.capture.streams.requests import StreamRequests, key_of
from crawlyard.content.html import HTML_TYPES, MAX_HTML_BYTES, RENDERED_TYPE, read_html
from crawlyard.content.streams.manifest import MAX_FILES, is_named_as_manifest
from crawlyard.content.streams.mentions import may_name_streams
from crawlyard.protocol.entries import Entry, Settled
from crawlyard.urls.parse import resolve, without_fragment

MAX_KEPT, MAX_KEPT_BYTES = 256, 2**30
SMALL_BYTES = 2**15
"""A larger file is kept on disk."""
_QUERY_MARK = re.compile("[?&]")

Fetch = Callable[[], Awaitable[Response]]


@dataclass(slots=True)
class _Answer:
    """A response to a player, which is already archived."""

    response: Response
    reading: Reading | None


class BrowserStreams:
    """What all of a worker's pages share.

    That includes what players have loaded lately, since the next page's player asks for the same.
    """

    def __init__(self, streams: Streams, scratch: Path) -> None:
        self.streams = streams
        self.scratch = scratch
        self._kept: OrderedDict[str, _Answer] = OrderedDict()

    def for_page(self, url: str, session: Session | None) -> "PageStreams":
        return PageStreams(self, StreamRequests(url, session))

    def kept(self, request: Request) -> _Answer | None:
        if answer := self._kept.get(key := _key(request)):
            self._kept.move_to_end(key)
        return answer

    def keep(self, request: Request, answer: _Answer) -> None:
        if answer.response.body.size > SMALL_BYTES:
            answer.response.body.move_to_disk()
        self._kept[_key(request)] = answer
        while len(self._kept) > MAX_KEPT or (
            len(self._kept) > 1 and self._bytes() > MAX_KEPT_BYTES
        ):
            self._kept.popitem(last=False)

    def _bytes(self) -> int:
        return sum(it.response.body.size for it in self._kept.values())


class PageStreams:
    """The streams of one page."""

    def __init__(self, shared: BrowserStreams, requests: StreamRequests) -> None:
        self._shared = shared
        self._streams = shared.streams
        self._requests = requests
        self._listed: set[str] = set()
        self._variables: dict[str, str] = {}
        self._readings: dict[str, Reading] = {}
        """By the URL that was first asked for, less what the player has added to a listed one."""
        self._shown: dict[str, bytes | None] = {}
        self._led_from: dict[str, str] = {}
        self._files: set[str] = set()
        self._outcomes: dict[str, Settled] = {}
        self._guessed: list[str] = []
        self._frames: list[Response] = []
        """Those that name streams."""
        self._read_by_scripts: set[str] = set()
        self._open: set[asyncio.Task[Response]] = set()

    def has(self, url: str) -> bool:
        """Whether a URL that the page has asked for is a manifest or a file of a stream."""
        return url in self._shown or url in self._files

    async def fetch(self, request: Request, fetch: Fetch) -> Response:
        """Answers one of the page's requests. `fetch` asks the site, and archives the response."""
        if request.method != "GET" or request.body_seconds:
            return await fetch()
        asked = self._led_from.get(request.url, request.url)
        if listed := self._listed_as(asked):
            self._files.add(request.url)
            self._requests.learn_query(listed, asked)
        elif not (is_named_as_manifest(request.url) or self._streams.knows(asked)):
            return await self._answer(request, fetch, asked, None)
        # The stream needs it even if the player calls it off, and only one page should fetch it.
        task = asyncio.create_task(self._answer_in_turn(request, fetch, asked, listed))
        self._open.add(task)
        task.add_done_callback(self._ended)
        return await asyncio.shield(task)

    async def as_shown(self, request: Request, response: Response) -> Response:
        """Sees each archived response to a GET, and gives the one that the browser is to get."""
        if (content := self._shown.get(request.url)) is None:
            return response
        (body := Body(self._shared.scratch)).add(content)
        fields = [it for it in response.fields if it[0].lower() != b"content-encoding"]
        return replace(response, body=body, content_encoding="", fields=fields)

    async def finish(self, page: CapturedPage, settled: dict[str, Settled]) -> None:
        """Fetches what the player has not, once the tab has left. `settled` is the page's."""
        if self._open:
            await asyncio.wait(self._open)
        if page.markup:
            await self._look_in(
                page.markup.encode(errors="replace"), page.record.url, RENDERED_TYPE
            )
        # What the page has asked for, perhaps with a query, is among the readings if it is one.
        asked = {url for url, it in settled.items() if it.outcome != "skipped"}
        asked |= {url[: at.start()] for url in self._readings for at in _QUERY_MARK.finditer(url)}
        guessed = [url for url in self._guessed if url not in asked]
        if self._readings or guessed:
            report = await self._streams.capture(self._requests, self._readings, (), guessed)
            report.hls -= self._read_by_scripts
            report.add_to(page)
            for frame in self._frames if report.hls else ():
                self._streams.hls_player.add_to_frame(frame)
        # What the player called off was fetched all the same, and the stream does need it.
        for url in self._files:
            if url in settled and settled[url].outcome == "skipped":
                del settled[url]
                page.resources += filter(None, [self._outcomes.get(url)])

    async def _answer_in_turn(
        self, request: Request, fetch: Fetch, asked: str, listed: str | None
    ) -> Response:
        async with self._streams.files.lock(key_of(listed or asked, asked)):
            return await self._answer(request, fetch, asked, listed)

    async def _answer(
        self, request: Request, fetch: Fetch, asked: str, listed: str | None
    ) -> Response:
        if (answer := self._shared.kept(request)) is None:
            response = await fetch()
            answer = _Answer(response, await self._streams.read(response, self._variables))
            if not response.failed and (listed or answer.reading):
                self._shared.keep(request, answer)
        response = answer.response
        if listed:
            entry = Entry(request.url, "resource", via=self._requests.page_url)
            self._outcomes[request.url] = outcome_of(entry, response)
        if response.location and (target := resolve(response.url, response.location)):
            self._led_from[without_fragment(target)] = asked
        elif answer.reading:
            self._add_manifest(listed or asked, request.url, answer.reading)
            # The browser's own player asks for ranges, and so for no compression.
            if request.headers and "identity" not in request.headers.get("Accept-Encoding", ""):
                self._read_by_scripts.add(asked)
        elif listed:
            self._streams.files.note(key_of(listed, asked), self._outcomes[request.url])
        elif response.status == 200 and response.mime in HTML_TYPES:  # Perhaps a player's frame.
            data = response.content(MAX_HTML_BYTES)
            if await self._look_in(data, response.url, response.content_type):
                self._frames = [*self._frames[-MAX_STREAMS:], response]
        if listed or answer.reading:
            self._requests.learn_headers(request)
        return response

    def _add_manifest(self, name: str, url: str, found: Reading) -> None:
        if len(self._readings) > 4 * MAX_STREAMS:  # A script can make up URLs without end.
            return
        manifest = found.manifest
        self._readings.setdefault(name, found)
        self._shown[url] = manifest.reduced
        self._variables |= manifest.variables
        if len(self._listed) < 2 * MAX_FILES:
            self._listed.update(manifest.playlists, manifest.files)

    def _listed_as(self, url: str) -> str | None:
        """The URL in a manifest that a player has made this one of, by adding to its query."""
        if not self._listed:
            return None
        cuts = [it.start() for it in _QUERY_MARK.finditer(url)]
        return next((url[:at] for at in [None, *reversed(cuts)] if url[:at] in self._listed), None)

    async def _look_in(self, markup: bytes, url: str, content_type: str) -> bool:
        """Notes the manifests that markup names, and tells whether there were any."""
        if not may_name_streams(markup):
            return False
        read = partial(read_html, markup, url, content_type)
        document = await read_within_limits(self._streams.run, read)
        self._guessed += document.streams if document else ()
        return bool(document and document.streams)

    def _ended(self, task: asyncio.Task[Response]) -> None:
        self._open.discard(task)
        if not task.cancelled():
            task.exception()  # If nobody waits for it any more, `finish` fetches the file again.


def _key(request: Request) -> str:
    """A response may allow only the origin that asked for it."""
    return f"{(request.headers or {}).get('Origin', '')} {request.url}"
