"""Keeps a tab on its page, and notes where the page tried to take it.

The crawl's rules must judge such a place first, and it is then captured as a page of its own.
page.js cancels most departures before they begin, which lets the page load to its end. The
others are caught here, when their request is about to be sent.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from crawlyard.capture.browser.devtools import Message
from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.browser.traffic import is_same_page
from crawlyard.urls.parse import resolve

MAX_RELOADS = 3
MAX_TARGETS = 100


async def prepare(tab: Tab) -> None:
    """Makes a new tab wait for a `Departures` before it loads any document."""
    await tab.send("Fetch.enable", patterns=[{"resourceType": "Document"}])
    await tab.send("Page.addScriptToEvaluateOnNewDocument", source="__crawlyard.stay()")


class Departures:
    """A tab's listener for the time of one page."""

    def __init__(self, tab: Tab, url: str) -> None:
        self.targets: list[str] = []
        """The first is where a reader would have gone."""
        self.tried_to_post = False
        self.reloads_without_end = False
        self._tab = tab
        self._url = url
        self._loads = 0
        self._taken: list[str] = []
        self._has_posted = False

    def __call__(self, method: str, event: Message) -> None:
        if method != "Fetch.requestPaused":
            return
        request, named = event["request"], {"requestId": event["requestId"]}
        if event["frameId"] != self._tab.main_frame or self._may_load(request):
            self._tab.tell("Fetch.continueRequest", **named)
        else:
            self._tab.tell("Fetch.failRequest", **named, errorReason="Aborted")

    def add_cancelled(self, summary: Message) -> None:
        """Takes in the departures that page.js has cancelled."""
        new = [it for it in summary["departures"] if it not in self._taken]
        self.targets, self._taken = [*new, *self.targets], [*self._taken, *new]
        self.tried_to_post |= summary["triedToPost"] and not self._has_posted
        self._has_posted |= summary["triedToPost"]

    @contextmanager
    def by_clicks(self, found: list[str]) -> Iterator[None]:
        """Puts the departures during the block into `found`: they are not the page's own doing."""
        own, tried_to_post, self.targets = self.targets, self.tried_to_post, []
        try:
            yield
        finally:
            found += self.targets
            self.targets, self.tried_to_post = own, tried_to_post

    def expect_load(self) -> None:
        self._loads = 0

    def _may_load(self, request: Message) -> bool:
        target = request["url"] + request.get("urlFragment", "")
        if request["method"] != "GET":
            self.tried_to_post = True
        elif is_same_page(resolve(target, target) or "", self._url):
            self._loads += 1
            self.reloads_without_end = self._loads > 1 + MAX_RELOADS
            return not self.reloads_without_end
        elif len(self.targets) < MAX_TARGETS:
            self.targets.append(target)
        return False
