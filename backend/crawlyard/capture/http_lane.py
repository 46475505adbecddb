"""Captures a page without a browser: its response, and the resources that its markup names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import uuid4

from crawlyard.capture.fetcher import Request
from crawlyard.capture.navigator import Navigator, Vet
from crawlyard.capture.reader import read_document
from crawlyard.capture.resources import ResourceLoader
from crawlyard.content.html import is_html, refresh_target, resolve_all
from crawlyard.content.sandbox import Sandbox
from crawlyard.protocol.entries import PageRecord, Settled

LOADED, EXTRACTED = 2, 3


@dataclass(slots=True)
class CapturedPage:
    record: PageRecord
    failed: bool
    problem: str | None
    text: str = ""
    links: list[str] = field(default_factory=list)
    resources: list[Settled] = field(default_factory=list)


class HttpLane:
    def __init__(
        self,
        navigator: Navigator,
        resources: ResourceLoader,
        sandbox: Sandbox,
        link_selectors: Sequence[tuple[str, str]],
    ) -> None:
        self._link_selectors = link_selectors
        self._navigator = navigator
        self._resources = resources
        self._sandbox = sandbox

    async def capture(
        self, request: Request, attempt: int, redirected: list[str], vet: Vet, keep_fragments: bool
    ) -> CapturedPage:
        async with self._navigator.open(request, attempt, redirected, vet) as response:
            record = PageRecord(
                id=str(uuid4()),
                url=response.url if redirected else request.url,
                ts=response.exchange.started,
                load_state=LOADED,
                status=response.status,
                mime=response.mime or None,
                size=response.body.size,
                digest=response.digest,
            )
            page = CapturedPage(record, response.failed, response.problem)
            page.links = resolve_all(response.url, refresh_target(response.refresh))
            if not is_html(response.mime, b"" if response.mime else response.content(1024)):
                return page
            document = await read_document(
                self._sandbox, response, keep_fragments, self._link_selectors
            )
        if document is None:
            page.problem = (
                page.problem or "Archived, but its markup is too costly to read for links"
            )
            return page
        loaded = await self._resources.load(response.url, response.digest, document)
        record.title, record.load_state = document.title, EXTRACTED
        record.mime = record.mime or "text/html"
        page.text, page.resources = document.text, loaded.settled
        # An error page's relative links lead only to more errors.
        if response.status < 400:
            page.links += document.links + loaded.links
        return page
