"""Parses URLs as browsers do. Every URL that leaves this module is absolute, http(s) and ASCII."""

import codecs
import hashlib
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from ada_url import join_url, normalize_url

MAX_URL_LENGTH = 8000
_HTTP = ("http://", "https://")
_WWW = re.compile(r"^www\d*\.")
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_BEFORE_QUERY = re.compile(r"^[^?#]*")
_SAFE_IN_QUERY = "".join(map(chr, range(128))).replace("#", "")
_AS_CHARACTER_REFERENCE = "crawlyard.query"
_INDEX_PAGES = ("/index.html", "/index.htm", "/index.php", "/")


def parse_http_url(text: str) -> str:
    """The URL as a browser would request it. A ValueError says what is wrong."""
    text = text.strip()
    if not text.lower().startswith(("http:", "https:")):
        raise ValueError("a URL must start with http:// or https://")
    try:
        url = _with_pipes_escaped(normalize_url(text))
    except ValueError:
        raise ValueError("not a valid URL") from None
    if len(url) > MAX_URL_LENGTH:
        raise ValueError(f"a URL may have at most {MAX_URL_LENGTH} characters")
    return url


def resolve(base: str, reference: str, encoding: str = "utf-8") -> str | None:
    """Where a link leads, or None if it is nothing that could be fetched."""
    if encoding != "utf-8" and not reference.isascii():
        reference = _encode_query(reference, encoding)
    try:
        url = join_url(base, reference)
    except ValueError:
        return None
    if not url.startswith(_HTTP):
        return None
    if "|" in url:
        url = _with_pipes_escaped(url)
    return split_login(url)[0] if "@" in url else url


def resolve_all(base: str, references: Iterable[str], encoding: str = "utf-8") -> list[str]:
    """Makes references absolute, in order and each once, and drops what cannot be fetched."""
    resolved = (resolve(base, reference, encoding) for reference in dict.fromkeys(references))
    return [url for url in dict.fromkeys(resolved) if url]


def _with_pipes_escaped(url: str) -> str:
    """Escapes `|` in the path.

    The standard does not, but Chromium does, so replay looks for it so.
    """
    return _BEFORE_QUERY.sub(lambda it: it[0].replace("|", "%7C"), url)


def _encode_query(reference: str, encoding: str) -> str:
    """Escapes a link's query in the encoding of its page, as browsers do.

    A path is always UTF-8.
    """
    address, hash_sign, fragment = reference.partition("#")
    path, question_mark, query = address.partition("?")
    # All at once, because ISO-2022-JP keeps a state. There a letter's byte can be a `#` too.
    encoded = query.encode(encoding, _AS_CHARACTER_REFERENCE)
    return path + question_mark + quote(encoded, safe=_SAFE_IN_QUERY) + hash_sign + fragment


def _as_character_reference(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return f"%26%23{ord(error.object[error.start])}%3B", error.start + 1


codecs.register_error(_AS_CHARACTER_REFERENCE, _as_character_reference)


def split_login(url: str) -> tuple[str, str | None]:
    """The URL without `user:password@`, and that login."""
    scheme, _, authority, rest = url.split("/", 3)
    login, at_sign, host = authority.rpartition("@")
    if not at_sign:
        return url, None
    user, _, password = login.partition(":")
    return f"{scheme}//{host}/{rest}", f"{unquote(user)}:{unquote(password)}"


def hide_logins(text: str) -> str:
    """Hides `user:password@` in text that is echoed or logged, even in URLs that do not parse."""
    return _LOGIN.sub("***@", text)


def without_fragment(url: str) -> str:
    return url.partition("#")[0]


def host_of(url: str) -> str:
    """A URL's host, with its port unless that is the scheme's default."""
    return url.split("/", 3)[2]


def origin_of(url: str) -> str:
    return url[: url.index("/", 8)]


def is_route(url: str) -> bool:
    """Whether the fragment names a page of an application, as `#/guide` and `#!guide` do."""
    fragment = url.partition("#")[2]
    return fragment.startswith(("/", "!")) and bool(fragment.lstrip("!/"))


def directory_of(url: str) -> str:
    address = without_fragment(url).partition("?")[0]
    return address[: address.rindex("/") + 1]


def site_relative(url: str) -> str:
    """The URL without its scheme and `www.`, which scope rules ignore."""
    rest = url.partition("://")[2]
    return _WWW.sub("", rest) if rest.startswith("www") else rest


def similarity_key(url: str) -> bytes:
    """A key shared by URLs that differ only in scheme, `www`, a final slash or an index page."""
    path, mark, query = site_relative(url).partition("?")
    path = path.removesuffix(next((it for it in _INDEX_PAGES if path.endswith(it)), ""))
    return hashlib.blake2b(f"{path}{mark}{query}".encode(), digest_size=12).digest()
