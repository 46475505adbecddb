"""Works out where a captured page sends its reader by itself."""

from collections.abc import Iterable

from crawlyard.capture.page import CapturedPage
from crawlyard.capture.response import Response
from crawlyard.content.charset import decode
from crawlyard.content.escalation import LOOKED_AT_BYTES
from crawlyard.content.forwarding import (
    STUB_CHARACTERS,
    Refresh,
    first_due,
    parse_refresh,
    script_targets,
)
from crawlyard.content.html import Document, resolve_all
from crawlyard.urls.parse import resolve


def note_refreshes(
    page: CapturedPage, response: Response, in_markup: Iterable[Refresh | None]
) -> None:
    """Sets `left_for` if the response's header or its markup leads the reader on."""
    refresh = first_due([parse_refresh(response.refresh), *in_markup])
    if refresh and refresh.leads_on(page.text):
        page.left_for = resolve(response.url, refresh.url)
        page.only_forwards = refresh.only_forwards(len(page.core_text))


def note_moves_without_browser(page: CapturedPage, response: Response, document: Document) -> None:
    """Does the same for a page whose scripts do not run, and reads the simplest of those."""
    if document.refresh or response.refresh:
        note_refreshes(page, response, [document.refresh])
    if document.has_script and len(page.text) < STUB_CHARACTERS:
        markup = decode(response.content(LOOKED_AT_BYTES), response.content_type).text
        written, is_certain = script_targets(markup)
        page.links += (targets := resolve_all(response.url, written))
        if targets and is_certain:
            page.left_for, page.only_forwards = targets[-1], True
