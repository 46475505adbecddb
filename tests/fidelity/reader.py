"""A person at a page, live or replayed, who uses the mouse and the keyboard and looks."""

import time
from contextlib import suppress

from playwright.sync_api import Error

from tests.fidelity.colours import share_of
from tests.fidelity.example import No

DEADLINE_SECONDS = 60
# A reader gives up sooner on a page that does nothing. Looks are counted as well as seconds,
# because on a busy machine they take longer, as the page's own work does.
IDLE_SECONDS, IDLE_LOOKS = 5, 25


class Reader:
    def __init__(self, page, server=None):
        self.page = page
        self.frame = page.main_frame
        self.server = server
        """The site, if it is live."""
        self.responses = []
        self._waiting = set()
        self._events = 0
        page.context.on("request", self._on_request)
        page.context.on("response", self._on_response)
        page.context.on("requestfailed", self._waiting.discard)

    def until(self, look, otherwise, progress=lambda: None):
        """The first true value of `look`. A change in `progress` shows that the page is busy."""
        began = since = time.monotonic()
        state, looks = None, 0
        while True:
            with suppress(Error):  # The frame may be between two documents.
                if value := look():
                    return value
                if (latest := (self._events, progress())) != state or self._waiting:
                    state, since, looks = latest, time.monotonic(), 0
            now, looks = time.monotonic(), looks + 1
            is_idle = now - since > IDLE_SECONDS and looks > IDLE_LOOKS
            if is_idle or now - began > DEADLINE_SECONDS:
                raise No(otherwise() if callable(otherwise) else otherwise)
            self.page.wait_for_timeout(150)

    def find(self, selector):
        found = self.frame.locator(selector).filter(visible=True).first
        self.until(found.count, f"there is no {selector}")
        return found

    def click(self, selector, **options):
        self.find(selector).click(**options)

    def press(self, words):
        self.click(f'text="{words}"')

    def point(self, selector, across=0.5, down=0.5):
        """Moves the mouse to a place in an element, and gives that place."""
        element = self.find(selector)
        element.scroll_into_view_if_needed()
        box = element.bounding_box()
        place = box["x"] + box["width"] * across, box["y"] + box["height"] * down
        self.page.mouse.move(*place, steps=3)
        return place

    def scroll_to(self, words, within="h1", step=600):
        self.point(within)

        def look():
            if self.can_see(words):
                return True
            self.page.mouse.wheel(0, step)
            return False

        position = "it => it.scrollTop + it.ownerDocument.scrollingElement.scrollTop"
        scroller = self.frame.locator(within).first
        self.until(look, f"scrolling does not reach {words!r}", lambda: scroller.evaluate(position))

    def can_see(self, words):
        """In any frame of any window, since embeds and pop-ups count."""
        frames = (frame for page in self.page.context.pages for frame in page.frames)
        return any(it.get_by_text(words).filter(visible=True).count() for it in frames)

    def sees(self, words):
        self.until(lambda: self.can_see(words), f"{words!r} does not show")

    def sees_picture(self, name, within=None, share=0.05, meanwhile=lambda: None):
        """At least that share of the window, or of an element, has the picture's colour."""
        seen = [0]

        def look():
            meanwhile()
            box = within and self.frame.locator(within).first.bounding_box()
            seen.append(share_of(name, self.page.screenshot(clip=box, caret="initial")))
            return seen[-1] >= share

        self.until(
            look,
            lambda: f"the picture {name} covers {seen[-1]:.0%}, and should cover {share:.0%}",
            lambda: seen[-1],
        )

    def _on_request(self, request):
        self._events += 1
        # Playwright does not always tell how the requests of workers and media end.
        if request.resource_type in ("document", "script", "fetch", "xhr", "image"):
            self._waiting.add(request)

    def _on_response(self, response):
        self._events += 1
        self._waiting.discard(response.request)
        self.responses.append((response.request.method, response.url, response.status))
