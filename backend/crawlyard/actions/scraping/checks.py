"""Refuses, before anything is fetched, the options that this deployment cannot honour."""

from dataclasses import dataclass

from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.scraping.questions import check_question, questions_in
from crawlyard.capture.browser.program import ADVICE
from crawlyard.clients.scraper import ScraperClient
from crawlyard.content.html import is_valid_selector
from crawlyard.errors import Invalid
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.settings import Settings
from crawlyard.urls.parse import hide_logins, parse_http_url

STEALTH_POOL = "stealth"
_BROWSER_NAMES = ("browser", "chrome", "playwright")


@dataclass
class ScrapeChecks:
    _settings: Settings
    _scraper: ScraperClient
    _capabilities: Capabilities

    def check_options(self, options: ScrapeOptions) -> None:
        self._scraper.require()
        self._check_renderer(options)
        for name, question in questions_in(options).items():
            check_question(self._settings, name, question)
        if proxy_pool(options) and STEALTH_POOL not in self._settings.proxy_pools:
            message = (
                f"proxy: {options.proxy} needs a proxy named {STEALTH_POOL} in CRAWLYARD_PROXIES."
            )
            raise Invalid("proxy_unavailable", message)
        in_actions = (it.selector for it in options.actions if it.selector)
        for selector in (*options.include_tags, *options.exclude_tags, *in_actions):
            if not is_valid_selector(selector):
                raise Invalid("invalid_selector", f"{selector!r} is not a CSS selector.")
        waits = options.wait_for + sum(it.milliseconds or 0 for it in options.actions)
        if waits >= options.timeout:
            message = f"The waits come to {waits} ms, which leaves nothing of `timeout`."
            raise Invalid("invalid_request", message)

    def _check_renderer(self, options: ScrapeOptions) -> None:
        if options.lane == "http" and (options.needs_browser or options.wait_for):
            message = (
                "Screenshots, actions and waitFor need the browser, which the request rules out."
            )
            raise Invalid("invalid_request", message)
        if options.render_js is False:
            return
        offered = ("auto", "http", *(_BROWSER_NAMES if self._capabilities.browser else ()))
        if options.renderer not in offered:
            message = f"renderer: {options.renderer!r} is not available. Use {', '.join(offered)}."
            raise Invalid("renderer_unavailable", message)
        if options.lane == "browser" and not self._capabilities.browser:
            raise Invalid("renderer_unavailable", f"This request needs a browser: {ADVICE}.")


def parse_target(text: str) -> str:
    """Parses a URL to scrape. A bare host name means https, as in a browser's address bar."""
    text = text.strip()
    host, colon, port = text.partition("/")[0].partition(":")
    is_bare = "." in host and (not colon or port.isdigit())
    try:
        return parse_http_url(f"https://{text}" if is_bare else text)
    except ValueError as error:
        raise Invalid("invalid_url", f"{hide_logins(text)[:200]!r}: {error}.") from None


def proxy_pool(options: ScrapeOptions) -> str | None:
    return STEALTH_POOL if options.proxy in ("stealth", "enhanced") else None
