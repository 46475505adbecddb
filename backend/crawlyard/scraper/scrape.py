"""Scrapes one page: over HTTP, and in the browser if it is asked for or the text needs it."""

import asyncio
from dataclasses import replace
from functools import partial

from crawlyard.capture.browser.devtools import BrowserFailed, CannotStart
from crawlyard.capture.browser.program import ADVICE
from crawlyard.capture.failures import MAX_ATTEMPTS, FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.response import NOTHING_TO_SHOW, Response
from crawlyard.capture.user_agent import user_agent
from crawlyard.clock import Deadline, iso_millis
from crawlyard.content.compression import decompressing
from crawlyard.content.file_formats import sniff
from crawlyard.content.forwarding import IN_A_CIRCLE, MAX_FORWARDS
from crawlyard.content.html import MAX_HTML_BYTES, Source
from crawlyard.documents.sizes import too_large
from crawlyard.errors import Invalid, NotFound, Unprocessable
from crawlyard.protocol.scraping import Document, ScrapeCall, warn
from crawlyard.scraper.converter import Converter
from crawlyard.scraper.documents import Documents
from crawlyard.scraper.frames import fetch_frames
from crawlyard.scraper.page_cache import PageCache, ScrapedPage
from crawlyard.scraper.rendering import Renderer
from crawlyard.scraper.site_client import MAX_BODY_BYTES, SiteClient, SiteClientFactory, as_error
from crawlyard.urls.parse import MAX_URL_LENGTH, is_route, without_fragment

_WITHOUT_SCRIPTS = "The page's text needs a browser, but it was read without its scripts"
_ROUTE_UNREAD = "Only a script can show the page that follows the `#`, and none was run."


class Scraper:
    """Answers calls for one page, from the cache or from the site."""

    def __init__(
        self,
        site_clients: SiteClientFactory,
        converter: Converter,
        documents: Documents,
        renderer: Renderer | None,
    ) -> None:
        self._site_clients = site_clients
        self._converter = converter
        self._documents = documents
        self._renderer = renderer
        self._cache = PageCache()

    async def answer(self, call: ScrapeCall, _: bytes) -> Document:
        options, deadline = call.options, Deadline(call.seconds)
        if page := self._cache.find(call):
            if sniff(page.source.data):
                body = iter([page.source.data])
                document = await self._documents.read_body(call, options, deadline, body)
            else:
                frames = dict(page.frames)
                document = await self._converter.convert(call, page.source, options, frames)
            return _described(document, page, cacheState="hit", cachedAt=iso_millis(page.at))
        if options.min_age is not None:
            raise NotFound("SCRAPE_NO_CACHED_DATA", "No cached copy is as old as `minAge`.")
        if options.lane == "browser" and not self._renderer:
            raise Invalid("renderer_unavailable", f"The scraper has no browser: {ADVICE}.")
        browser = self._renderer.spec if self._renderer and options.lane != "http" else None
        agent = options.user_agent or user_agent(browser, mobile=options.mobile)
        site_client = await self._site_clients.for_call(
            call, self._converter, agent, options.language, options.headers
        )
        try:
            page, document = await self._follow(call, site_client, agent, deadline)
        except FetchFailed as failure:
            raise as_error(failure) from None
        except NotFetched as refusal:
            message = f"{refusal.url[:200]} is not requested with credentials: {refusal.detail}."
            raise Unprocessable("action_refused", message) from None
        if options.needs_browser and (_is_document(page) or not _can_be_shown(page)):
            warn(document, "It is no web page, so no action ran and no screenshot was taken.")
        self._cache.offer(call, page)
        return _described(document, page, cacheState="miss")

    async def _follow(
        self, call: ScrapeCall, site_client: SiteClient, agent: str, deadline: Deadline
    ) -> tuple[ScrapedPage, Document]:
        """Fetches and reads the page, and takes one that only forwards for a redirect."""
        limit = min(self._documents.size_limit(call.options), MAX_BODY_BYTES)
        request = Request(
            site_client.url,
            session=site_client.session,
            is_paced=call.is_batch,
            is_too_large=lambda head, size: size > limit and sniff(head) is not None,
        )
        has_browser = self._renderer is not None and call.options.lane != "http"
        passed: list[str] = []
        while True:
            # As the last attempt, because the caller is waiting and can ask again. The guard is
            # stricter with a URL that a page has led to than with the caller's own.
            opening = site_client.navigator.open(request, MAX_ATTEMPTS, passed[:1])
            async with opening as response:
                page = await _as_served(response)
                if _is_document(page):
                    return page, await self._read_document(call, response, deadline, limit)
                target = await self._target_of(call, page, has_browser=has_browser)
                if target is None or not _may_go_on(target, passed):
                    page, document = await self._read(
                        call, site_client, agent, deadline, response, page
                    )
                    if target is None and page.lane == "browser" and not call.options.actions:
                        target = await self._target_of(call, page, has_browser=True)
                    elif target is None and not page.is_complete:
                        has_browser = False  # It has just failed.
                        target = await self._target_of(call, page, has_browser=False)
                    if target is None:
                        return page, document
                    if not _may_go_on(target, passed):
                        warn(document, f"{IN_A_CIRCLE} {target[:200]}.")
                        return replace(page, is_complete=False), document
            passed.append(without_fragment(page.source.url))
            request = replace(request, url=target)

    async def _target_of(
        self, call: ScrapeCall, page: ScrapedPage, *, has_browser: bool
    ) -> str | None:
        return await self._converter.forwards_to(
            call, page.source, page.refresh, has_browser=has_browser
        )

    async def _read_document(
        self, call: ScrapeCall, response: Response, deadline: Deadline, limit: int
    ) -> Document:
        if response.exchange.truncated == "length":
            declared = (it for name, it in response.fields if name.lower() == b"content-length")
            size = next(declared, b"more than %d" % MAX_BODY_BYTES).decode(errors="replace")
            raise too_large(size, limit)
        body = decompressing(response.body.chunks(), response.content_encoding)
        return await self._documents.read_body(call, call.options, deadline, body)

    async def _read(
        self,
        call: ScrapeCall,
        site_client: SiteClient,
        agent: str,
        deadline: Deadline,
        response: Response,
        page: ScrapedPage,
    ) -> tuple[ScrapedPage, Document]:
        options, converter = call.options, self._converter
        fetch = partial(fetch_frames, site_client, page.source.url, deadline)

        async def convert(page: ScrapedPage) -> Document:
            return await converter.convert(call, page.source, options, page.frames, fetch)

        if options.lane == "http" or not _can_be_shown(page):
            return page, await convert(page)
        if options.lane == "auto" and (
            enough := await converter.convert_unless_scripted(
                call, page.source, options, page.status, page.frames, fetch
            )
        ):
            return page, enough
        try:
            if self._renderer is None:
                raise BrowserFailed("This deployment has no browser")
            page, taken = await self._renderer.render(call, site_client, agent, response, page)
        except (BrowserFailed, CannotStart) as failure:
            if options.lane == "browser":
                raise Unprocessable("browser_failed", f"{failure}.") from None
            document = await convert(page)
            warn(document, f"{_WITHOUT_SCRIPTS}. {failure}.")
            return replace(page, is_complete=False), document
        return page, await convert(page) | taken


def _may_go_on(target: str, passed: list[str]) -> bool:
    """One return to a page is allowed: that is how sites check that a cookie was kept."""
    is_too_far = len(passed) >= MAX_FORWARDS or len(target) > MAX_URL_LENGTH
    return not is_too_far and passed.count(without_fragment(target)) < 2


def _is_document(page: ScrapedPage) -> bool:
    return page.status < 400 and sniff(page.source.data) is not None


def _can_be_shown(page: ScrapedPage) -> bool:
    return page.lane == "browser" or (page.source.is_html and page.status not in NOTHING_TO_SHOW)


async def _as_served(response: Response) -> ScrapedPage:
    if response.body.on_disk or response.content_encoding:
        data = await asyncio.to_thread(response.content, MAX_HTML_BYTES + 1)
    else:
        data = response.content(MAX_HTML_BYTES + 1)
    address = response.url + response.fragment
    return ScrapedPage(
        Source(address if is_route(address) else response.url, response.content_type, data),
        response.status,
        response.content_type,
        response.exchange.started,
        response.digest,
        "http",
        response.problem,
        refresh=response.refresh,
    )


def _described(document: Document, page: ScrapedPage, **more: str) -> Document:
    """Adds to a document's metadata how and when its page was fetched."""
    if page.lane == "http" and is_route(page.source.url) and b"<script" in page.source.data:
        warn(document, _ROUTE_UNREAD)
    document["metadata"] |= {
        "url": page.source.url,
        "statusCode": page.status,
        "contentType": page.content_type,
        "capturedAt": iso_millis(page.at),
        "payloadDigest": page.digest,
        "renderer": page.lane,
        **({"error": page.problem} if page.problem else {}),
        **more,
    }
    return document
