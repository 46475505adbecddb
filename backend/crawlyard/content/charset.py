"""Turns bytes of unknown encoding into text: pages, stylesheets, sitemaps and users' files.

The libraries follow the web's standards, as browsers do, and do all the detecting. This module only
chooses which of their functions suits a kind of file.
"""

import codecs
from typing import NamedTuple

from frostwork.encoding import autodetect_encoding
from w3lib.encoding import (
    html_encoding,
    html_to_unicode,
    http_content_type_encoding,
    resolve_encoding,
)


class Decoded(NamedTuple):
    """A document's text, and the Python name of the encoding that it was in."""

    encoding: str
    text: str


def decode(data: bytes, content_type: str = "") -> Decoded:
    """Reads HTML or XML by its byte order mark, its Content-Type, its declaration or its bytes."""
    return Decoded(*html_to_unicode(content_type, data))


def encoding_of_html(data: bytes, content_type: str) -> str:
    """The encoding in which `decode` would read the document."""
    return html_encoding(content_type, data)


def encoding_named(label: str) -> str | None:
    """The encoding for which a label such as `latin1` stands on the web, if any."""
    return resolve_encoding(label)


def html_as_utf8(data: bytes, content_type: str) -> tuple[str, bytes]:
    """Gives a page's encoding, and the page as the parser takes it.

    Most pages are in UTF-8 already, and to decode and encode them again slows a crawl by 2%.
    """
    if encoding_of_html(data, content_type) == "utf-8":
        return "utf-8", data.removeprefix(codecs.BOM_UTF8)
    encoding, text = decode(data, content_type)
    return encoding, text.encode()


def decode_plain(data: bytes, content_type: str = "") -> Decoded:
    """Reads a file that is not markup, in which a `<meta charset>` is only a quotation."""
    label = http_content_type_encoding(content_type) or autodetect_encoding(data)
    return decode(data, f"text/plain; charset={label}")


def decode_css(data: bytes, content_type: str, page_encoding: str) -> str:
    """Reads a stylesheet, which has its page's encoding unless it names another."""
    # Here, so that the sandbox's children, which read only pages, start sooner.
    from email.message import Message

    from tinycss2.bytes import decode_stylesheet_bytes
    from webencodings import Encoding

    headers = Message()
    headers["Content-Type"] = content_type
    of_page = Encoding(page_encoding, codecs.lookup(page_encoding))
    text: str = decode_stylesheet_bytes(data, headers.get_content_charset(), of_page)[0]
    return text
