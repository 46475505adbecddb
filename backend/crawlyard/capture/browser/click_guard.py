"""Keeps whatever a click sets off from writing to a site, with or without a login.

Nobody can tell which request a click has caused, so from the first click on it judges them all.
"""

from collections.abc import Sequence

from crawlyard.capture.browser.proxy import BrowserRequest
from crawlyard.urls.actions import READING_METHODS, action_in, action_in_submission, is_allowed
from crawlyard.urls.reading_posts import Post, is_graphql_change, is_graphql_query
from crawlyard.urls.words import UrlWords

MAX_REMEMBERED = 500


class ClickGuard:
    """Judges the requests of one page."""

    def __init__(self, allowed: Sequence[str] = ()) -> None:
        self.is_armed = False
        self.unproven: list[str] = []
        """The POSTs that were refused only for lack of proof that they just read."""
        self.refusals = 0
        self._allowed = allowed
        self._unasked_posts: list[Post] = []
        self._unasked_urls: set[str] = set()

    def objection(self, request: BrowserRequest) -> str | None:
        """Why the request must not be sent, if it must not."""
        if not self.is_armed:
            self._remember(request)
            return None
        evidence = self._evidence(request)
        is_unproven = not evidence and request.method == "POST" and not self._only_reads(request)
        if not (evidence or is_unproven) or is_allowed(request.url, self._allowed):
            return None
        self.refusals += 1
        if is_unproven and len(self.unproven) < MAX_REMEMBERED:
            self.unproven.append(request.url)
        return f"a click caused it, and {evidence or 'a POST may change the site'}"

    def objection_to_link(self, url: str) -> str | None:
        """Why a place to which a click leads must not be visited, if it must not."""
        evidence = action_in(url, "link", may_be_title=False)
        return None if not evidence or is_allowed(url, self._allowed) else evidence

    def _remember(self, request: BrowserRequest) -> None:
        if request.method in READING_METHODS:
            self._unasked_urls.add(request.url)
        elif len(self._unasked_posts) < MAX_REMEMBERED:
            self._unasked_posts += filter(None, [Post.of(request.url, request.body)])

    def _evidence(self, request: BrowserRequest) -> str | None:
        method, url = request.method, request.url
        headers = {name.lower(): it for name, it in request.headers.items()}
        if method not in READING_METHODS or any("-method" in it for it in headers if it[0] == "x"):
            return action_in_submission(method, url, headers, request.body)
        if url in self._unasked_urls or method == "OPTIONS":
            return None
        queries = (it.value for it in UrlWords.of(url).parameters if it.key == "query")
        return (
            "it is a mutation" if any(map(is_graphql_change, queries)) else action_in(url, "loaded")
        )

    def _only_reads(self, request: BrowserRequest) -> bool:
        if request.header("upgrade-insecure-requests"):  # Only a form navigates by POST.
            return False
        if is_graphql_query(request.body):
            return True
        post = Post.of(request.url, request.body)
        return post is not None and bool(post.fields) and post.continues(self._unasked_posts)
