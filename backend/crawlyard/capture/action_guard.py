"""Keeps a request that carries credentials from doing anything on a site.

It sits in the navigator, so it sees every request of both lanes, and each step of a redirect.
"""

import re
from collections.abc import Sequence
from functools import partial

from crawlyard.capture.credentials import Credentials
from crawlyard.capture.failures import NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.reader import Sandboxed, read_within_limits
from crawlyard.capture.recent import Recent
from crawlyard.capture.response import Response
from crawlyard.content.action_marks import read_marks
from crawlyard.content.html import MAX_HTML_BYTES, is_html
from crawlyard.urls.actions import READING_METHODS, Use, action_in, action_in_submission, is_allowed
from crawlyard.urls.parse import host_of, without_fragment
from crawlyard.urls.scope import Skip
from crawlyard.urls.words import UrlWords

REMEMBERED = 20_000
_WAY_OUT = re.compile(rb">\s*(?:log|sign)[ -]?(?:out|off)\s*</(?:a|button|span)>", re.I)
_WAY_IN = re.compile(rb">\s*(?:log|sign)[ -]?in\s*</(?:a|button|span)>", re.I)


class ActionGuard:
    """Refuses requests that would change a site, by their URLs and by what pages said of them."""

    def __init__(
        self,
        credentials: Credentials,
        sandboxed: Sandboxed,
        allowed: Sequence[str] = (),
        named_url: str = "",
    ) -> None:
        """Takes the regexes that are `allowed`, and the URL that a caller has named outright."""
        self._named_url = named_url
        self._is_on = True
        self._credentials = credentials
        self._sandboxed = sandboxed
        self._allowed = allowed
        self._hosts_with_session: Recent[bool] = Recent(2000)
        self._tokens: Recent[bool] = Recent(REMEMBERED)
        self._confirmed: Recent[str] = Recent(REMEMBERED)
        self._suspect: Recent[str] = Recent(REMEMBERED)
        self._plain: Recent[bool] = Recent(REMEMBERED)
        self._downloads: Recent[bool] = Recent(REMEMBERED)
        self._titles: Recent[bool] = Recent(REMEMBERED)

    def covers(self, url: str) -> bool:
        """Whether a request for the URL would be logged in, and so needs guarding."""
        return self._credentials.are_sent_to(url) or bool(
            self._hosts_with_session.get(host_of(url))
        )

    def disable(self) -> None:
        self._is_on = False

    def judge_link(self, url: str) -> str | None:
        """The evidence that following the link would do something."""
        if not self.covers(url):
            return None
        evidence = self._evidence(url, "link")
        return None if evidence and is_allowed(url, self._allowed) else evidence

    def vet(self, request: Request, *, is_redirect: bool) -> None:
        """Raises NotFetched if the request carries credentials and would do something."""
        url = request.url
        headers = {name.lower(): it for name, it in (request.headers or {}).items()}
        has_credentials = self.covers(url) or "authorization" in headers
        if not has_credentials or not self._is_on or (url == self._named_url and not headers):
            return
        is_prefetch = "sec-purpose" in headers or "purpose" in headers
        if request.method not in READING_METHODS:
            evidence = action_in_submission(request.method, url, headers, request.body)
        elif request.is_resource and not is_prefetch:
            evidence = self._evidence(url, "loaded")
        elif is_redirect or is_prefetch:
            evidence = self._evidence(url, "link")
        else:
            # A page that has a referer was judged as a link, with the marks that it had there.
            evidence = self._evidence(url, "chosen", was_judged=request.referer is not None)
        if evidence and not is_allowed(url, self._allowed):
            raise NotFetched(url, Skip.ACTION, evidence)
        # A script may have just made its link, whose marks nobody has read yet.
        if is_prefetch and not evidence and not UrlWords.of(url).is_file:
            raise NotFetched(url, Skip.EXCLUDED, "a prefetch, which the page can do without")

    async def learn_from(self, request: Request, response: Response) -> None:
        """Reads a response for tokens and marked links, before a lane loads anything."""
        is_covered = self.covers(response.url)
        jar = request.session.jar if request.session and not request.is_resource else None
        if not (is_covered or (jar and jar.header(request.url))):
            return
        if not is_html(response.mime, b"" if response.mime else response.content(1024)):
            return
        data = response.content(MAX_HTML_BYTES)
        # A site may log the crawl in by itself, as through a seed that is a magic link.
        if not is_covered and _WAY_OUT.search(data) and not _WAY_IN.search(data):
            self._hosts_with_session.put(host_of(response.url), is_covered := True)
        if is_covered:
            await self.learn(data, response.url, response.content_type)

    async def learn(self, markup: bytes, url: str, content_type: str) -> None:
        """Remembers what a page's markup says about its links."""
        read = partial(read_marks, markup, url, content_type)
        if (marks := await read_within_limits(self._sandboxed, read)) is None:
            return
        for known, found in ((self._confirmed, marks.confirmed), (self._suspect, marks.suspect)):
            for link, evidence in found.items():
                known.put(link, evidence)
        for seen, values in (
            (self._tokens, marks.tokens),
            (self._plain, marks.plain),
            (self._downloads, marks.downloads),
            (self._titles, marks.titles),
        ):
            for value in values:
                seen.put(value, True)

    def _evidence(self, url: str, use: Use, *, was_judged: bool = False) -> str | None:
        link = without_fragment(url)
        is_download = self._downloads.get(link)
        may_be_title = was_judged or bool(
            self._titles.get(link) or self._titles.get(link.rstrip("/"))
        )
        how = "chosen" if is_download else use
        if evidence := action_in(url, how, self._tokens.get, may_be_title=may_be_title):
            return evidence
        is_cleared = use == "chosen" or is_download or self._plain.get(link)
        return self._confirmed.get(link) or (None if is_cleared else self._suspect.get(link))
