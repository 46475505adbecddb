"""Tells from an archive's records what a page's frame showed."""

from crawlyard.archive.lookup import Capture
from crawlyard.content.html import Source
from crawlyard.urls.parse import resolve, without_fragment

MAX_REDIRECTS = 5


def redirect_of(capture: Capture | None) -> str | None:
    """Where a record leads on to, if it is a redirect."""
    if capture is None or not 300 <= capture.status < 400:
        return None
    location = next((it for name, it in capture.headers if name.lower() == "location"), None)
    target = location and resolve(capture.url, location)
    return without_fragment(target) if target else None


def shown_by(capture: Capture | None) -> Source | None:
    """What a record shows in a frame, or None if it is an error or is not whole."""
    if capture is None or capture.status >= 300 or not capture.is_whole or capture.is_truncated:
        return None
    return Source(capture.url, capture.content_type, capture.payload)
