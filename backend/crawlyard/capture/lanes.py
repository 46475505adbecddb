"""Fetches a page's own response, and hands it to the lane that will capture the rest.

So redirects, retries, robots.txt and files work the same in both, and nothing is fetched twice.
"""

from uuid import uuid4

from crawlyard.archive.load_state import LoadState
from crawlyard.capture.browser.devtools import BrowserFailed, CannotStart, SandboxRefused
from crawlyard.capture.browser.lane import BrowserLane
from crawlyard.capture.failures import MAX_ATTEMPTS, FetchFailed
from crawlyard.capture.fetcher import Request
from crawlyard.capture.held import Archive, HeldRecords
from crawlyard.capture.http_lane import HttpLane
from crawlyard.capture.navigator import Navigator, Vet
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.recent import Recent
from crawlyard.capture.response import NOTHING_TO_SHOW, Response
from crawlyard.content.file_formats import HEAD_BYTES, sniff
from crawlyard.content.html import is_html, refresh_target, resolve_all
from crawlyard.protocol.entries import PageRecord, Settled

START_AGAIN_SECONDS = 10
"""A browser may have failed to start only for a passing lack of memory."""


class Lanes:
    """Captures each page over HTTP or in the browser, and over HTTP if the browser fails."""

    def __init__(
        self,
        navigator: Navigator,
        http: HttpLane,
        browser: BrowserLane | None,
        *,
        http_first: bool,
    ) -> None:
        self._navigator = navigator
        self._http = http
        self._browser = browser
        self._http_first = http_first
        self._failed_in_browser: Recent[bool] = Recent(1000)

    async def capture(
        self,
        request: Request,
        attempt: int,
        redirected: list[str],
        resources: list[Settled],
        vet: Vet,
        keep_fragments: bool,
        own: Archive,
        held: HeldRecords | None,
    ) -> CapturedPage:
        """Makes one attempt at a page.

        It adds to `redirected` and `resources` as it goes, so they hold even if it raises.
        """
        async with self._navigator.open(request, attempt, redirected, vet, held, own) as response:
            page = page_of(request, response, redirected, resources)
            record = page.record
            if is_markup(response):
                record.mime = record.mime or "text/html"
                await self._render(request, attempt, response, page, keep_fragments, held or own)
            elif response.mime == "image/svg+xml":
                await self._http.load_pictures(response, page)
        if record.status >= 400:  # An error page's relative links lead only to more errors.
            page.links = []
        return page

    async def _render(
        self,
        request: Request,
        attempt: int,
        response: Response,
        page: CapturedPage,
        keep_fragments: bool,
        archive: Archive,
    ) -> None:
        if self._browser and response.status not in NOTHING_TO_SHOW:
            if self._http_first and await self._http.capture(
                response, page, keep_fragments, unless_scripted=True
            ):
                return
            try:
                await self._browser.capture(request, response, page, archive)
                return
            except SandboxRefused as refusal:
                page.problem = page.problem or f"It was captured without its scripts. {refusal}"
            except (BrowserFailed, CannotStart) as failure:
                if attempt < MAX_ATTEMPTS and not self._failed_in_browser.get(request.url):
                    self._failed_in_browser.put(request.url, True)
                    wait = START_AGAIN_SECONDS if isinstance(failure, CannotStart) else None
                    raise FetchFailed(str(failure), transient=True, retry_after=wait) from None
                page.problem = (
                    page.problem
                    or f"{str(failure).rstrip('.')}, so it was captured without its scripts"
                )
        await self._http.capture(response, page, keep_fragments, unless_scripted=False)


def page_of(
    request: Request, response: Response, redirected: list[str], resources: list[Settled]
) -> CapturedPage:
    """Starts a page's result with what its own response tells."""
    record = PageRecord(
        id=str(uuid4()),
        url=response.url if redirected else request.url,
        ts=response.exchange.started,
        load_state=LoadState.LOADED,
        status=response.status,
        mime=response.mime or None,
        size=response.body.size,
        digest=response.digest,
    )
    page = CapturedPage(record, response.failed, response.problem, resources=resources)
    page.links = resolve_all(response.url, refresh_target(response.refresh))
    return page


def is_markup(response: Response) -> bool:
    """Whether the response is really HTML.

    A download script often sends its file as text/html, which is PHP's default.
    """
    head = response.content(HEAD_BYTES)
    return is_html(response.mime, head[:1024]) and (head[:1] == b"<" or not sniff(head))
