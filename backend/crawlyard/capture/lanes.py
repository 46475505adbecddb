"""Fetches a page's own response, and hands it to the lane that will capture the rest.

So redirects, retries, robots.txt and files work the same in both, and nothing is fetched twice.
"""

from collections.abc import Callable
from dataclasses import replace
from uuid import uuid4

from crawlyard.archive.load_state import LoadState
from crawlyard.capture.browser.devtools import BrowserFailed, CannotStart, SandboxRefused
from crawlyard.capture.browser.lane import BrowserLane
from crawlyard.capture.browser.runaways import ScriptsNeverEnd
from crawlyard.capture.browser.traffic import is_same_page
from crawlyard.capture.failures import MAX_ATTEMPTS, FetchFailed
from crawlyard.capture.fetcher import Request
from crawlyard.capture.held import Archive, HeldRecords
from crawlyard.capture.http_lane import HttpLane
from crawlyard.capture.navigator import Navigator, Vet
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.recent import Recent
from crawlyard.capture.response import NOTHING_TO_SHOW, Response
from crawlyard.content.file_formats import HEAD_BYTES, sniff
from crawlyard.content.forwarding import MAX_FORWARDS, STUB_CHARACTERS
from crawlyard.content.html import is_html, refresh_target, resolve_all
from crawlyard.content.robot_marks import MARKED_BYTES, RobotMarks
from crawlyard.content.sitemap import is_mislabelled_list
from crawlyard.content.streams.manifest import kind_of
from crawlyard.protocol.entries import PageRecord, Settled
from crawlyard.urls.parse import MAX_URL_LENGTH, is_route, without_fragment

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
        may_forward: Callable[[str, str], bool] | None = None,
    ) -> CapturedPage:
        """Makes one attempt at a page.

        It adds to `redirected` and `resources` as it goes, so they hold even if it raises. A page
        that only forwards counts as a redirect if `may_forward` allows its URL and the target.
        """
        archive, asked, has_asked_again = held or own, request, False
        while True:
            opening = self._navigator.open(request, attempt, redirected, vet, held, own)
            async with opening as response:
                page = page_of(request, response, redirected, resources)
                address = response.url + response.fragment
                if redirected and is_route(address) and (may_forward or is_route(asked.url)):
                    page.record.url = address
                if is_markup(response):
                    page.record.mime = page.record.mime or "text/html"
                    await self._render(request, attempt, response, page, keep_fragments, archive)
                    await self._http.add_hls_player(response, page, archive)
                    await self._http.look_for_gate(response, page)
                else:
                    await self._http.read_file(response, page, archive)
                target = _forwarded_to(page, redirected)
                if target and may_forward and may_forward(response.url, target):
                    if page.record.lane == "browser":  # Its pictures would pass for the target's.
                        archive.drop()
                        await archive.record(response)
                    redirected.append(request.url)
                    request = replace(request, url=target)
                    continue
            if has_asked_again or not _sends_back(page, response, redirected):
                break
            # Only the second answer is kept, or replay could go round in a circle.
            archive.drop()
            redirected.clear()
            request, has_asked_again = asked, True
        if page.left_for and is_same_page(page.left_for, response.url):
            page.left_for = None
        if page.record.status >= 400:  # An error page's relative links lead only to more errors.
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
                await self._http.read_shown_markup(page)
                page.problem = page.problem or response.damage
                return
            except SandboxRefused as refusal:
                page.problem = page.problem or f"It was captured without its scripts. {refusal}"
            except (BrowserFailed, CannotStart) as failure:
                is_sure = isinstance(failure, ScriptsNeverEnd) or self._failed_in_browser.get(
                    request.url
                )
                if attempt < MAX_ATTEMPTS and not is_sure:
                    self._failed_in_browser.put(request.url, True)
                    wait = START_AGAIN_SECONDS if isinstance(failure, CannotStart) else None
                    raise FetchFailed(str(failure), transient=True, retry_after=wait) from None
                page.problem = (
                    page.problem
                    or f"{str(failure).rstrip('.')}, so it was captured without its scripts"
                )
        await self._http.capture(response, page, keep_fragments, unless_scripted=False)


def _forwarded_to(page: CapturedPage, redirected: list[str]) -> str | None:
    """Where a page that only forwards leads, unless the visit has been there or gone too far."""
    target = page.left_for
    if not (target and page.only_forwards) or page.failed or len(redirected) >= MAX_FORWARDS:
        return None
    if len(target) > MAX_URL_LENGTH or any(
        is_same_page(target, it) for it in (*redirected, page.record.url)
    ):
        return None
    return target if is_route(target) else without_fragment(target)


def _sends_back(page: CapturedPage, response: Response, redirected: list[str]) -> bool:
    """Whether the page has its reader ask again, as sites do once they have set a cookie."""
    if not (target := page.left_for):
        return False
    if is_same_page(target, response.url):
        sets_cookie = any(name.lower() == b"set-cookie" for name, _ in response.fields)
        return sets_cookie and len(page.text) < STUB_CHARACTERS
    return any(is_same_page(target, it) for it in redirected)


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
    start = b"".join(response.body.read(0, MARKED_BYTES))
    page.marks = RobotMarks(response.url, start, response.content_encoding, response.fields)
    return page


def is_markup(response: Response) -> bool:
    """Whether the response is really HTML.

    A download script often sends its file or feed as text/html, which is PHP's default.
    """
    head = response.content(HEAD_BYTES)
    if not is_html(response.mime, head[:1024]) or is_mislabelled_list(head) or kind_of(head):
        return False
    return head[:1] == b"<" or not sniff(head)
