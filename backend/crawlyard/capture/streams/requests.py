"""Asks for a stream's files as the page's player does.

A player may add a token to each URL or header. The site may insist on it, and in replay the player
will ask with the same query again.
"""

from crawlyard.capture.fetcher import Request
from crawlyard.capture.sessions import Session
from crawlyard.urls.parse import origin_of


class StreamRequests:
    """Makes one page's requests, and learns from those that its player has made, if it has one."""

    def __init__(self, page_url: str, session: Session | None = None) -> None:
        self.page_url = page_url
        self._session = session
        self._referer = page_url
        self._headers: dict[str, dict[str, str]] = {}
        self._queries: dict[tuple[str, str | None], str] = {}
        """By origin and file extension, since a player may sign only keys or only playlists."""

    def learn_headers(self, request: Request) -> None:
        if request.headers:
            own = {name: it for name, it in request.headers.items() if name.lower() != "cookie"}
            self._headers[origin_of(request.url)] = own
            self._referer = own.get("Referer", self._referer)

    def learn_query(self, listed: str, asked: str) -> None:
        """Notes what the player has appended to a URL that a manifest lists."""
        origin, added = origin_of(listed), asked[len(listed) + 1 :]
        self._queries[origin, _extension(listed)] = self._queries[origin, None] = added

    def url_for(self, listed: str) -> str:
        origin = origin_of(listed)
        added = self._queries.get((origin, _extension(listed)), self._queries.get((origin, None)))
        return f"{listed}{'&' if '?' in listed else '?'}{added}" if added else listed

    def request(self, url: str) -> Request:
        return Request(url, self._referer, is_resource=True, session=self._session)

    def set_headers(self, request: Request) -> None:
        """Called again after each redirect, so that a token goes to no other origin."""
        request.headers = headers = self._headers.get(origin_of(request.url))
        if headers and self._session and (cookies := self._session.jar.header(request.url)):
            request.headers = headers | {"Cookie": cookies}


def key_of(listed: str, asked: str) -> str:
    """Names a file among those that are archived.

    Replay matches a query loosely, but never answers a URL that has one with a URL that has none.
    """
    return listed if asked == listed else f"{listed} with a query"


def _extension(url: str) -> str:
    name = url.partition("?")[0].rpartition("/")[2]
    return name.rpartition(".")[2] if "." in name else ""
