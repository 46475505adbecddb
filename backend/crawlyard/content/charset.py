"""Finds a document's character encoding in the order that browsers use."""

import codecs
import re

import chardetng_py
import webencodings

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w.:-]+)""", re.I)
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.:-]+)""")
_CSS_RULE = re.compile(rb'@charset "([\w.:-]+)";')
# Comments and scripts are matched only so that a <meta> inside them is passed over.
_META = re.compile(
    rb"<!--.*?(?:-->|\Z)|<script\b.*?(?:</script|\Z)|<meta[\s/]([^>]{0,1000})", re.I | re.S
)
_ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'/]+))""")
_SCAN_BYTES = 2**16
# The web's labels mean these supersets.
_SUPERSETS = {"shift_jis": "cp932", "gbk": "gb18030", "big5": "big5hkscs", "euc_kr": "cp949"}


def html_as_utf8(data: bytes, content_type: str) -> tuple[bytes, str]:
    """The document in UTF-8, and the Python name of the encoding in which it was served."""
    data, encoding = _split_bom(data)
    encoding = encoding or _from_header(content_type) or _declared(data) or _guess(data)
    if encoding == "utf-8":
        return data, encoding
    return data.decode(encoding, "replace").encode(errors="replace"), encoding


def decode_css(data: bytes, content_type: str, page_encoding: str) -> str:
    data, encoding = _split_bom(data)
    rule = _CSS_RULE.match(data)
    encoding = encoding or _from_header(content_type) or (rule and _in_document(rule[1].decode()))
    return data.decode(encoding or page_encoding, "replace")


def decode_text(data: bytes, content_type: str = "") -> str:
    """Also for files that declare nothing, such as robots.txt and most sitemaps."""
    data, encoding = _split_bom(data)
    declaration = _XML_DECLARATION.match(data)
    encoding = encoding or _from_header(content_type)
    encoding = encoding or (declaration and _in_document(declaration[1].decode()))
    return data.decode(encoding or _guess(data), "replace")


def _split_bom(data: bytes) -> tuple[bytes, str | None]:
    for mark, encoding in _BOMS:
        if data.startswith(mark):
            return data[len(mark) :], encoding
    return data, None


def _codec(label: str) -> str | None:
    try:
        encoding = webencodings.lookup(label)
        name = encoding and codecs.lookup(encoding.codec_info.name).name
    except LookupError:
        return None
    return _SUPERSETS.get(name, name) if name else None


def _from_header(content_type: str) -> str | None:
    found = _CHARSET.search(content_type)
    return _codec(found[1]) if found else None


def _in_document(label: str) -> str | None:
    """A declaration that could be read as ASCII cannot be right about being UTF-16."""
    encoding = _codec(label)
    return "utf-8" if encoding and encoding.startswith("utf-16") else encoding


def _declared(data: bytes) -> str | None:
    for tag in _META.finditer(data, 0, _SCAN_BYTES):
        if not tag[1]:
            continue
        attributes = {
            name.lower(): "".join(values)
            for name, *values in _ATTRIBUTE.findall(tag[1].decode("latin-1"))
        }
        label = attributes.get("charset")
        if not label and attributes.get("http-equiv", "").lower() == "content-type":
            found = _CHARSET.search(attributes.get("content", ""))
            label = found[1] if found else None
        if label and (encoding := _in_document(label)):
            return encoding
    declaration = _XML_DECLARATION.match(data)
    return _in_document(declaration[1].decode()) if declaration else None


def _guess(data: bytes) -> str:
    if data.isascii():  # ISO-2022-JP switches to its other characters with an escape.
        return "iso2022_jp" if b"\x1b$B" in data or b"\x1b$@" in data else "utf-8"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data)  # The end may be cut mid-character.
    except UnicodeDecodeError as error:
        sample = data[max(0, error.start - 1024) :][:_SCAN_BYTES]
        name = codecs.lookup(chardetng_py.detect(sample)).name
        return _SUPERSETS.get(name, name)
    return "utf-8"
