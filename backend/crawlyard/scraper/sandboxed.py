"""Converts a page in a converter process. It is a module apart, so that those import little."""

from crawlyard.content.escalation import text_needs_browser
from crawlyard.content.html import read_html
from crawlyard.content.markdown.conversion import Conversion, Converted
from crawlyard.content.markdown.convert import convert_html


def convert_unless_scripted(
    data: bytes, url: str, content_type: str, how: Conversion, status: int
) -> Converted | None:
    """Converts a page, or gives None if its text needs a browser."""
    if text_needs_browser(read_html(data, url, content_type), data, status):
        return None
    return convert_html(data, url, content_type, how)
