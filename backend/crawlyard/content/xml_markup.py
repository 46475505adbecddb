"""Helps to read XML without an XML parser, which stops at a mistake and may expand entities.

XHTML and SVG are respelled, so that an HTML parser finds in them what an XML parser would.
"""

import re
from html import unescape

_IS_XML = re.compile(r"[^;]*[/+]xml\b", re.I)
_XHTML_ROOT = re.compile(rb"""<(?:\w+:)?html\s[^<>]*?=\s*["']http://www\.w3\.org/1999/xhtml["']""")
_FIRST_TAG = re.compile(rb"<\w")
_PREFIX = re.compile(
    rb"""xmlns:([\w.-]+)\s*=\s*["']http://www\.w3\.org/(1999/xhtml|2000/svg|1999/xlink)["']"""
)
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_EMPTY_ELEMENT = re.compile(rb"<(?!br\b)([\w-]++)((?:\s[^<>]*?)?)/>")
_STYLESHEET = re.compile(rb"<\?xml-stylesheet(\s[^<>]*?)\?>")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_MAX_PREFIXES = 10


def unescape_xml(text: str) -> str:
    """Replaces only XML's entities: HTML's rules would turn a bare `&copy=1` into a symbol."""
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text) if "&" in text else text


def is_xhtml(start: bytes) -> bool:
    """Whether an XML document that begins so is one that a browser shows as a page."""
    root = _FIRST_TAG.search(start)
    return root is not None and _XHTML_ROOT.match(start, root.start()) is not None


def xml_as_html(data: bytes, content_type: str) -> bytes:
    """Respells a document in UTF-8 if its type says that it is XML."""
    if not _IS_XML.match(content_type):
        return data
    for prefix, namespace in list(dict.fromkeys(_PREFIX.findall(data)))[:_MAX_PREFIXES]:
        if namespace.endswith(b"xlink"):
            data = data.replace(prefix + b":href", b"xlink:href")
        else:
            data = data.replace(b"<%s:" % prefix, b"<").replace(b"</%s:" % prefix, b"</")
    data = _CDATA.sub(lambda it: it[1].replace(b"<", b"&lt;"), data)
    data = _STYLESHEET.sub(rb'<link rel="stylesheet"\1>', data)
    return _EMPTY_ELEMENT.sub(rb"<\1\2></\1>", data)
