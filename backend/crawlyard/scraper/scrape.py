"""Scrapes one page: over HTTP, and in the browser if it is asked for or the text needs it."""

import asyncio
from dataclasses import replace

from crawlyard.capture.browser.devtools import BrowserFailed, CannotStart
from crawlyard.capture.browser.program import ADVICE
from crawlyard.capture.failures import MAX_ATTEMPTS, FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.response import NOTHING_TO_SHOW, Response
from crawlyard.capture.user_agent import user_agent
from crawlyard.clock import Deadline, iso_millis
from crawlyard.content.compression import decompressing
from crawlyard.content.file_formats import sniff
from crawlyard.content.html import MAX_HTML_BYTES
from crawlyard.documents.sizes import too_large
from crawlyard.errors import Invalid, NotFound, Unprocessable
from crawlyard.protocol.scraping import Document, ScrapeCall, warn
from crawlyard.scraper.converter import Converter, Source
from crawlyard.scraper.documents import Documents
from crawlyard.scraper.page_cache import PageCache, ScrapedPage
from crawlyard.scraper.rendering import Renderer
from crawlyard.scraper.site_client import MAX_BODY_BYTES, SiteClient, SiteClientFactory, as_error

_WITHOUT_SCRIPTS = "The page's text needs a browser, but it was read without its scripts"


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
                document = await self._converter.convert(call, page.source, options)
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
        limit = min(self._documents.size_limit(options), MAX_BODY_BYTES)
        request = Request(
            site_client.url,
            session=site_client.session,
            is_paced=call.is_batch,
            is_too_large=lambda head, size: size > limit and sniff(head) is not None,
        )
        try:
            # As the last attempt, because the caller is waiting and can ask again.
            async with site_client.navigator.open(request, MAX_ATTEMPTS, []) as response:
                page = await _as_served(response)
                is_document = response.status < 400 and sniff(page.source.data) is not None
                if is_document:
                    document = await self._read_document(call, response, deadline, limit)
                else:
                    page, document = await self._read(call, site_client, agent, response, page)
        except FetchFailed as failure:
            raise as_error(failure) from None
        except NotFetched as refusal:
            message = f"{refusal.url[:200]} is not requested with credentials: {refusal.detail}."
            raise Unprocessable("action_refused", message) from None
        if options.needs_browser and (is_document or not _can_be_shown(page)):
            warn(document, "It is no web page, so no action ran and no screenshot was taken.")
        self._cache.offer(call, page)
        return _described(document, page, cacheState="miss")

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
        response: Response,
        page: ScrapedPage,
    ) -> tuple[ScrapedPage, Document]:
        options = call.options
        if options.lane == "http" or not _can_be_shown(page):
            return page, await self._converter.convert(call, page.source, options)
        if options.lane == "auto" and (
            enough := await self._converter.convert_unless_scripted(
                call, page.source, options, page.status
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
            document = await self._converter.convert(call, page.source, options)
            warn(document, f"{_WITHOUT_SCRIPTS}. {failure}.")
            return replace(page, is_complete=False), document
        return page, await self._converter.convert(call, page.source, options) | taken


def _can_be_shown(page: ScrapedPage) -> bool:
    return page.lane == "browser" or (page.source.is_html and page.status not in NOTHING_TO_SHOW)


async def _as_served(response: Response) -> ScrapedPage:
    if response.body.on_disk or response.content_encoding:
        data = await asyncio.to_thread(response.content, MAX_HTML_BYTES + 1)
    else:
        data = response.content(MAX_HTML_BYTES + 1)
    return ScrapedPage(
        Source(response.url, response.content_type, data),
        response.status,
        response.content_type,
        response.exchange.started,
        response.digest,
        "http",
        response.problem,
    )


def _described(document: Document, page: ScrapedPage, **more: str) -> Document:
    """Adds to a document's metadata how and when its page was fetched."""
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
