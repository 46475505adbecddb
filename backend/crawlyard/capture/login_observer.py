"""Observes whether a visit was logged in, and makes further visits to compare, which are not
archived.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from crawlyard.capture.browser.devtools import BrowserFailed, CannotStart
from crawlyard.capture.browser.lane import BrowserLane
from crawlyard.capture.browser.tabs import Tabs
from crawlyard.capture.browser.traffic import Network
from crawlyard.capture.failures import MAX_ATTEMPTS, FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.held import HeldRecords
from crawlyard.capture.lanes import is_markup, page_of
from crawlyard.capture.navigator import Vet
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.reader import Sandboxed, read_within_limits
from crawlyard.capture.response import Response
from crawlyard.capture.sessions import Session
from crawlyard.content.html import MAX_HTML_BYTES, RENDERED_TYPE
from crawlyard.content.login_signs import LoginSigns, read_login_signs
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.sessions import Observation, Sign
from crawlyard.urls.login_words import is_login_url
from crawlyard.urls.parse import without_fragment
from crawlyard.urls.scope import same_site

MOST_BYTES = 2 * 2**20
RENDER_SECONDS = 10


class LoginObserver:
    """Reads the signs of a login from pages, as they were served or as a browser shows them."""

    def __init__(
        self,
        config: CrawlConfig,
        sandboxed: Sandboxed,
        unrecorded: Network,
        tabs: Tabs | None,
        log: Callable[[LogLine], None],
        has_ended: Callable[[], bool],
    ) -> None:
        self._check = (config.logged_in_check or "").strip() or None
        self._sandboxed = sandboxed
        self._network = unrecorded
        untouched = {"behaviors": "", "dismiss_consent": False, "save_storage": False}
        brief = {**untouched, "screenshots": False, "behavior_timeout": 2 * RENDER_SECONDS}
        self._browser = tabs and BrowserLane(
            tabs, unrecorded, log, config.model_copy(update=brief), has_ended
        )

    async def as_served(self, url: str, response: Response) -> Observation:
        """Observes a response's own markup."""
        bare = Observation(url, response.url, response.status)
        if not is_markup(response):
            return _with_signs(bare, None, None)
        data = response.content(MAX_HTML_BYTES)
        read = partial(read_login_signs, data, response.url, response.content_type, self._check)
        return _with_signs(bare, await read_within_limits(self._sandboxed, read), self._check)

    async def as_shown(self, served: Observation, page: CapturedPage) -> Observation:
        """Observes a page after its scripts, which may show a form or try to leave for one."""
        observed = served
        if page.shown:
            observed = await observe_markup(self._sandboxed, served, page.shown, self._check)
        more: list[Sign] = []
        if page.left_for and is_login_url(page.left_for) and not is_login_url(observed.landing):
            more.append("sent_to_login")
        refused = (it.entry.url for it in page.resources if it.served and it.served.status == 401)
        if any(same_site(observed.landing, it) for it in refused):
            more.append("request_refused")
        return replace(observed, signs=[*observed.signs, *more])

    async def visit(
        self, url: str, session: Session, vet: Vet, *, render: bool
    ) -> Observation | None:
        """Fetches and observes a URL, or gives None if it cannot.

        With `render`, its scripts run.
        """
        guard = self._network.navigator.guard
        if guard and guard.judge_link(url):
            return None
        request, redirected = Request(url, session=session), list[str]()
        request.is_too_large = lambda _, size: size > MOST_BYTES

        async def vet_both(hop: Request) -> None:
            await vet(hop)
            await self._network.vet(hop)

        try:
            opening = self._network.navigator.open(request, MAX_ATTEMPTS, redirected, vet_both)
            async with opening as response:
                observed = await self.as_served(url, response)
                if not (render and self._browser and _has_scripts(response)):
                    return observed
                page = page_of(request, response, redirected, [])
                await self._browser.capture(request, response, page, HeldRecords())
                return await self.as_shown(observed, page)
        except NotFetched as refusal:
            return observe_redirect(url, refusal.url) if redirected else None
        except (FetchFailed, BrowserFailed, CannotStart):
            return None


def observe_redirect(url: str, target: str) -> Observation:
    """Observes a redirect that was not followed to its end."""
    is_to_login = is_login_url(target) and not is_login_url(url)
    return Observation(url, target, 302, ["sent_to_login" if is_to_login else "diverted"])


async def observe_markup(
    sandboxed: Sandboxed, served: Observation, markup: str, check: str | None = None
) -> Observation:
    """Observes the markup that a browser has written out."""
    data = markup.encode(errors="replace")
    read = partial(read_login_signs, data, served.landing, RENDERED_TYPE, check)
    bare = Observation(served.url, served.landing, served.status, is_rendered=True)
    return _with_signs(bare, await read_within_limits(sandboxed, read), check)


def _has_scripts(response: Response) -> bool:
    return is_markup(response) and b"<script" in response.content(MOST_BYTES).lower()


def _with_signs(bare: Observation, page: LoginSigns | None, check: str | None) -> Observation:
    """Adds to an observation the signs that were found in its `page`, which is None for a file."""
    if page and page.passes_check:
        return replace(bare, shows_login=True, words=page.words)
    found = page or LoginSigns()
    is_outside = not found.has_logout
    is_login_page = is_login_url(bare.landing) and (found.has_password or is_outside)
    is_form = found.has_password and is_outside and (found.is_short or found.says_login)
    was_sent = without_fragment(bare.url) != bare.landing and not is_login_url(bare.url)
    has_way_in = found.login_link is not None
    signs: dict[Sign, bool] = {
        "unauthorized": bare.status == 401,
        "sent_to_login": was_sent and (is_login_page or is_form),
        "form": is_form,
        "notice": is_outside and found.says_login and (has_way_in or found.is_short),
        "check_failed": bool(page and check) and bare.status < 400,
        "password": found.has_password,
        "login_link": is_outside and has_way_in,
    }
    return replace(
        bare,
        signs=[sign for sign, is_seen in signs.items() if is_seen],
        shows_login=found.has_logout and not check,
        login_link=found.login_link,
        words=found.words,
    )
