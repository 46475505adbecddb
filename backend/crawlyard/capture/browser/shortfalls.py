"""Words a page's `problem`: what a reader would have got of it that its capture lacks."""

from crawlyard.capture.browser.clicking import Clicked
from crawlyard.capture.browser.departures import Departures
from crawlyard.capture.browser.devtools import Message
from crawlyard.capture.browser.traffic import PageTraffic
from crawlyard.content.escalation import THIN
from crawlyard.content.forwarding import STUB_CHARACTERS

RECENT_CLICKS = 50
"""If none of so many has brought anything, the page is taken to have no more."""


def what_was_cut(
    summary: Message, leaving: Departures, traffic: PageTraffic, unanswered: list[str]
) -> str | None:
    characters = len(summary["text"])
    if traffic.activity.stopped_scripts:
        return "A script did not end and was stopped, so the page was kept as it stood"
    if not summary["isParsed"] and traffic.activity.parts_to_come():
        return "It was still waiting for a script or a stylesheet, so only its start was read"
    if leaving.tried_to_post and characters < STUB_CHARACTERS:
        return "It leads on by posting a form, which a crawl never does"
    if leaving.reloads_without_end and characters < STUB_CHARACTERS:
        return "It reloads itself without end"
    # A page with much to read that keeps a request open is only listening for news.
    if unanswered and characters < THIN:
        return f"It was still waiting for {unanswered[0][:500]}"
    if summary["isCut"]:
        return "Its text is too long, so only its start can be searched"
    return None


def what_was_not_clicked(clicked: Clicked, seconds: float) -> str | None:
    if clicked.error:
        return "Its scripts kept the crawler from clicking in it"
    if endless := next((it for it in clicked.clicks if it.is_endless), None):
        return f"“{endless.label}” has no end, so only its start is archived"
    if not clicked.is_finished and any(it.has_gained for it in clicked.clicks[-RECENT_CLICKS:]):
        return f"It still had more to open after {seconds} s"
    return None
