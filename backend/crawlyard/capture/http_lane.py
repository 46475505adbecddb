"""Captures a page without a browser: the resources and links that its markup names."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from crawlyard.archive.load_state import LoadState
from crawlyard.capture.frames import read_framed_text, use_framed_text
from crawlyard.capture.held import Archive
from crawlyard.capture.moves import note_moves_without_browser
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.reader import TOO_COSTLY, read_document, read_within_limits
from crawlyard.capture.resources import ResourceLoader
from crawlyard.capture.response import Response
from crawlyard.capture.streams.capture import Streams
from crawlyard.capture.streams.requests import StreamRequests
from crawlyard.content.escalation import LOOKED_AT_BYTES, is_shell, text_needs_browser
from crawlyard.content.file_formats import HEAD_BYTES
from crawlyard.content.framed_text import FramedText
from crawlyard.content.gates import may_have_gate, read_gate
from crawlyard.content.html import MAX_HTML_BYTES, RENDERED_TYPE, Document, Source, read_html
from crawlyard.content.html_text import has_notation
from crawlyard.content.listing import read_listing
from crawlyard.content.sandbox import BatchingSandbox, TooCostly
from crawlyard.content.sitemap import MAX_SITEMAP_BYTES, ListKind, kind_of_list


class HttpLane:
    """Reads a fetched page's markup, and fetches the resources that it names."""

    def __init__(
        self,
        resources: ResourceLoader,
        sandbox: BatchingSandbox,
        link_selectors: Sequence[tuple[str, str]],
        *,
        for_text: bool,
        clicks: bool = False,
        streams: Streams | None = None,
    ) -> None:
        """Sets up the lane.

        With `for_text`, only pages whose text needs a browser are left to one. With `clicks`, so
        are those whose only code waits for a click.
        """
        self._clicks = clicks
        self._streams = streams
        self._for_text = for_text
        self._resources = resources
        self._sandbox = sandbox
        self._link_selectors = link_selectors

    async def capture(
        self, response: Response, page: CapturedPage, keep_fragments: bool, *, unless_scripted: bool
    ) -> bool:
        """Fills `page` with its text, links and resources, or gives False and leaves it to a
        browser.
        """
        only_for_text = unless_scripted and self._for_text
        document = await read_document(
            self._sandbox, response, keep_fragments, self._link_selectors, weighs_main=only_for_text
        )
        if document is None:
            page.problem = page.problem or TOO_COSTLY
            return True
        if only_for_text:
            start = response.content(LOOKED_AT_BYTES)
            if text_needs_browser(document, start, response.status, page.record.url):
                return False
            unless_scripted = False
        if unless_scripted and (document.has_script or (self._clicks and document.has_controls)):
            return False
        loaded = await self._resources.load(response.url, response.digest, document)
        page.resources += loaded.settled
        framed = None
        if loaded.frames or document.has_inline_frames:
            served = Source(response.url, response.content_type, response.content(MAX_HTML_BYTES))
            framed = await read_framed_text(self._sandbox, served, loaded.frames)
        if (only_for_text and framed and framed.needs_browser) or (
            unless_scripted and (loaded.has_script or (self._clicks and loaded.has_controls))
        ):
            page.resources += loaded.streams.settled
            return False
        page.record.title, page.record.load_state = document.title, LoadState.EXTRACTED
        page.text, page.core_text = document.text, document.core_text
        page.links += document.links + loaded.links
        page.problem = page.problem or document.problem or loaded.problem
        note_moves_without_browser(page, response, document)
        if document.has_script and not (page.left_for or page.failed):
            self._note_if_shell(page, response, document)
        if framed:
            use_framed_text(page, framed)
        loaded.streams.add_to(page)
        return True

    async def read_shown_markup(self, page: CapturedPage) -> None:
        """Reads a page from the browser anew, if its markdown has more than the tab could tell."""
        markup = (page.markup or "").encode(errors="replace")
        shown = Source(page.record.url, RENDERED_TYPE, markup)
        if framed := await read_framed_text(self._sandbox, shown, page.frames):
            use_framed_text(page, framed)
        elif has_notation(markup):
            with suppress(TooCostly):
                read = await self._sandbox.run(partial(read_html, markup, shown.url, RENDERED_TYPE))
                use_framed_text(page, FramedText(read.text, read.core_text, [], False))

    def _note_if_shell(self, page: CapturedPage, response: Response, document: Document) -> None:
        # A job's caller takes a problem for an error, and may well have asked for no scripts.
        if (page.problem or not self._for_text) and is_shell(
            document, response.content(LOOKED_AT_BYTES)
        ):
            page.flaw = "needs_browser"
            page.problem = (
                page.problem or "Its content needs scripts, and it was captured without a browser"
            )

    async def add_hls_player(
        self, response: Response, page: CapturedPage, archive: Archive
    ) -> None:
        """Lets a page of either lane play in replay what it leaves to the browser's own player."""
        is_kept = page.record.ts == response.exchange.started  # It may have reloaded itself.
        if self._streams and page.needs_hls_player and is_kept:
            await self._streams.hls_player.add_to_page(response, archive)

    async def look_for_gate(self, response: Response, page: CapturedPage) -> None:
        """Notes what a page of either lane asks of its reader, such as consent."""
        if not may_have_gate(page.record.title, page.text):
            return
        if page.markup:
            data, content_type = page.markup.encode(errors="replace"), RENDERED_TYPE
        else:
            data, content_type = response.content(LOOKED_AT_BYTES), response.content_type
        read = partial(read_gate, data[:LOOKED_AT_BYTES], content_type)
        page.gate = await read_within_limits(self._sandbox.run_among_others, read)

    async def read_file(self, response: Response, page: CapturedPage, archive: Archive) -> None:
        """Takes the links of a drawing, a feed or a sitemap, or the stream of a manifest.

        It stays a file, with no text.
        """
        if response.mime == "image/svg+xml":
            await self._read_drawing(response, page)
        elif self._streams and (found := await self._streams.read(response, archive=archive)):
            requests, readings = StreamRequests(response.url), {response.url: found}
            (await self._streams.capture(requests, readings)).add_to(page)
        elif response.status < 400 and (kind := kind_of_list(response.content(HEAD_BYTES))):
            await self._read_listing(kind, response, page)

    async def _read_listing(self, kind: ListKind, response: Response, page: CapturedPage) -> None:
        data, problem = response.content_and_problem(MAX_SITEMAP_BYTES)
        read = partial(read_listing, kind, data, response.url, response.content_type)
        try:
            page.listing = listing = await self._sandbox.run(read)
        except TooCostly:
            page.problem = page.problem or TOO_COSTLY
            return
        page.problem = page.problem or problem or listing.problem
        if listing.stylesheets:
            styled = Document(None, "", "", [], listing.stylesheets, [], "utf-8", has_script=False)
            loaded = await self._resources.load(response.url, response.digest, styled)
            page.resources += loaded.settled

    async def _read_drawing(self, response: Response, page: CapturedPage) -> None:
        document = await read_document(self._sandbox, response, False, self._link_selectors)
        if document is None:
            page.problem = page.problem or TOO_COSTLY
            return
        loaded = await self._resources.load(response.url, response.digest, document)
        page.resources += loaded.settled
        page.links += document.links
        page.problem = page.problem or document.problem or loaded.problem
