"""The two conversions that a sandbox runs."""

import mdka

from crawlyard.content.charset import html_as_utf8
from crawlyard.content.html import read_html
from crawlyard.content.markdown.conversion import Conversion, Converted


def convert_html(data: bytes, url: str, content_type: str, how: Conversion) -> Converted:
    converted = convert_plainly(data, url, content_type, how)
    if "markdown" in how.formats:
        source = html_as_utf8(data, content_type)[0].decode(errors="replace")
        converted.fields["markdown"] = mdka.html_to_markdown(source)
    converted.warnings.clear()
    return converted


def convert_plainly(data: bytes, url: str, content_type: str, how: Conversion) -> Converted:
    page = read_html(data, url, content_type, in_pieces=True)
    source = html_as_utf8(data, content_type)[0].decode(errors="replace")
    fields = {"markdown": page.text, "html": "", "rawHtml": source, "links": page.links}
    return Converted(
        {name: fields.get(name, []) for name in how.formats},
        {"title": page.title} if page.title else {},
        ["The page was too costly to convert, so this is its plain text."],
    )
