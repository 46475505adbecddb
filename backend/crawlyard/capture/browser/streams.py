"""Captures whole the HLS and DASH streams whose manifests a page in the browser asks for."""

from crawlyard.capture.fetcher import Request
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.response import Response
from crawlyard.capture.sessions import Session
from crawlyard.protocol.entries import Settled


class BrowserStreams:
    """What all of a worker's pages share."""

    def for_page(self, url: str, session: Session | None) -> "PageStreams":
        return PageStreams()


class PageStreams:
    """The streams of one page."""

    async def as_shown(self, request: Request, response: Response) -> Response:
        """Sees each archived response to a GET, and gives the one that the browser is to get."""
        return response

    async def finish(self, page: CapturedPage, settled: dict[str, Settled]) -> None:
        """Fetches what the player has not, once the tab has left. `settled` is the page's."""
