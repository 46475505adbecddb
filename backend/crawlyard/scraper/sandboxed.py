"""What a converter process runs. It is a module apart so that they import little."""

from crawlyard.content.escalation import text_needs_browser
from crawlyard.content.html import read_html
from crawlyard.content.markdown.conversion import Conversion, Converted
from crawlyard.content.markdown.convert import convert_html


def convert_unless_scripted(
    data: bytes, url: str, content_type: str, how: Conversion, status: int
) -> Converted | None:
    if text_needs_browser(read_html(data, url, content_type), data, status):
        return None
    return convert_html(data, url, content_type, how)
