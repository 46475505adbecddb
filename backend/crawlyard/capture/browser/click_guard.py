"""Keeps whatever a click sets off from writing to a site, with or without a login.

Nobody can tell which request a click has caused, so from the first click on it judges them all.
"""

from collections.abc import Sequence
from urllib.parse import urlsplit

from crawlyard.capture.browser.proxy import BrowserRequest
from crawlyard.capture.response import Response
from crawlyard.urls.actions import READING_METHODS, action_in, action_in_submission, is_allowed
from crawlyard.urls.parse import host_of
from crawlyard.urls.reading_posts import Post, is_graphql_change, is_graphql_query
from crawlyard.urls.words import PAGES, UrlWords, vocabulary, words_of

MAX_REMEMBERED = 500
_CHANGING = vocabulary(
    "add save update create insert send confirm submit assign buy purchase checkout increment"
)
_MARKING = vocabulary("set mark star flag favorite favourite bookmark trash spam")
"""These also name things, so they count only beside what they act on."""
_REPORTING = vocabulary(
    """
    analytics collect track tracking telemetry metrics stats beacon pixel rum log logs event ingest
    envelope e tr matomo piwik posthog sentry segment amplitude mixpanel hotjar clarity heap
    """
)
_CHANGING_KEYS = vocabulary("add save buy star favorite favourite bookmark done completed add-item")


class ClickGuard:
    """Judges the requests of one page."""

    def __init__(self, allowed: Sequence[str] = ()) -> None:
        self.is_armed = False
        self.unproven: list[str] = []
        """The requests that were refused only for lack of proof that they just read."""
        self.readings = 0
        """How many of them at least say so, as `action=get_prices` does."""
        self.refusals = 0
        """Without those of analytics, which a page never misses."""
        self._allowed = allowed
        self._unasked_posts: dict[Post, Response] = {}
        self._unasked_urls: set[str] = set()

    def objection(self, request: BrowserRequest) -> str | None:
        """Why the request must not be sent, if it must not."""
        if not self.is_armed:
            self._unasked_urls.add(request.url)
            return None
        evidence = self._evidence(request)
        doubt = None if evidence else self._doubt(request)
        if not (evidence or doubt) or is_allowed(request.url, self._allowed):
            return None
        if not _only_reports(request):
            self.refusals += 1
            if doubt and len(self.unproven) < MAX_REMEMBERED:
                self.unproven.append(f"{request.method} to {request.url[:300]}")
                if (post := Post.of(request.url, request.body)) and post.names_a_reading():
                    self.readings += 1
        return f"a click caused it, and {evidence or doubt}"

    def objection_to_link(self, url: str, *, is_opened: bool) -> str | None:
        """Why a URL that a click has opened, or only shown a link to, must not be visited."""
        if is_opened:
            evidence = action_in(url, "link") or _verb_at_end(url)
        else:  # Loading more articles must not lose the one that is called `/clear-skies`.
            evidence = action_in(url, "link", may_be_title=True)
        return None if not evidence or is_allowed(url, self._allowed) else evidence

    def remember(self, request: BrowserRequest, response: Response) -> None:
        """Notes a POST that the page has sent before any click."""
        post = Post.of(request.url, request.body)
        if post and len(self._unasked_posts) < MAX_REMEMBERED:
            self._unasked_posts[post] = response

    def earlier_answer(self, request: BrowserRequest) -> Response | None:
        """The response to the same POST before any click. To send it again could count twice."""
        is_post = self.is_armed and request.method == "POST"
        post = Post.of(request.url, request.body) if is_post else None
        return self._unasked_posts.get(post) if post else None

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

    def _doubt(self, request: BrowserRequest) -> str | None:
        if request.method == "POST":
            return None if self._only_reads(request) else "a POST may change the site"
        return None if request.url in self._unasked_urls else _verb_at_end(request.url)

    def _only_reads(self, request: BrowserRequest) -> bool:
        if request.header("upgrade-insecure-requests"):  # Only a form navigates by POST.
            return False
        if is_graphql_query(request.body):
            return True
        post = Post.of(request.url, request.body)
        return post is not None and post.continues(self._unasked_posts)


def _verb_at_end(url: str) -> str | None:
    """The evidence in a URL such as `/cart/add`, which would be too weak against a plain link."""
    address = UrlWords.of(url)
    if key := next((it.key for it in address.parameters if it.name in _CHANGING_KEYS), None):
        return f"its parameter `{key[:60]}` may be a command"
    named = [it for it in address.segments if not it.is_id]
    if address.is_file or not named or named[-1].extension in PAGES or len(named[-1].words) > 3:
        return None
    last, has_object = named[-1], bool(address.parameters) or address.segments[-1].is_id
    is_phrase = len(last.words) > 1 and last.words[0] in _CHANGING and has_object
    if last.name in _CHANGING or is_phrase or (last.name in _MARKING and address.parameters):
        return f"`{last.text[:60]}` in its path may be a command"
    follows_id = len(address.segments) > 1 and address.segments[-2].is_id
    return f"`{last.text[:60]}` marks something" if last.name in _MARKING and follows_id else None


def _only_reports(request: BrowserRequest) -> bool:
    """Whether it looks like analytics. This decides only what is reported, not what is sent."""
    words = {*words_of(host_of(request.url)), *words_of(urlsplit(request.url).path)}
    return not _REPORTING.isdisjoint(words) or request.header("sec-fetch-mode") == "no-cors"
