"""Reads a login from the cookie files that other programs write.

These are Netscape's `cookies.txt` (curl, wget, yt-dlp), the JSON of browser extensions, and
Playwright's storage state. Such a file is as secret as a password, so no error quotes from it.
"""

import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated
from urllib.parse import urlsplit

import orjson
from pydantic import AliasChoices, Field, FiniteFloat, ValidationError

from crawlyard.capture.cookies import MAX_DOMAINS, MAX_PER_DOMAIN
from crawlyard.capture.set_cookie import MAX_AGE, MAX_BYTES
from crawlyard.content.charset import decode_plain
from crawlyard.errors import Invalid, TooLarge
from crawlyard.protocol.sessions import Cookie, Login
from crawlyard.protocol.wire import HttpUrl, WireModel
from crawlyard.urls.parse import origin_of, parse_http_url, split_login
from crawlyard.urls.suffixes import is_public_suffix, registrable_domain

MAX_FILE_BYTES = 5 * 2**20
_HTTP_ONLY = "#HttpOnly_"
_COLUMNS = ("domain", "subdomains", "path", "secure", "expires", "name", "value")
_SAME_SITE = {"strict": "Strict", "lax": "Lax", "none": "None", "no_restriction": "None"}


@dataclass(frozen=True)
class CookieFile:
    """The login that a file holds, and how many of its cookies were left out."""

    login: Login
    expired: int
    unusable: int
    """How many cookies a browser would refuse, such as one for all of `co.uk`."""


class _Entry(WireModel):
    """One cookie, under the names that any of the formats gives its parts."""

    name: str
    value: str
    domain: str
    subdomains: bool = False
    host_only: bool | None = None
    path: str | None = None
    secure: bool | None = None
    http_only: bool | None = None
    same_site: str | None = None
    expires: Annotated[
        FiniteFloat | None,
        Field(validation_alias=AliasChoices("expires", "expirationDate", "expiry")),
    ] = None
    """A session cookie has none, 0 or -1."""


class _StoredItem(WireModel):
    name: str
    value: str


class _Origin(WireModel):
    origin: HttpUrl
    local_storage: Annotated[list[_StoredItem], Field(fail_fast=True)] = []


class _StorageState(WireModel):
    cookies: Annotated[list[_Entry], Field(fail_fast=True)]
    origins: Annotated[list[_Origin], Field(fail_fast=True)] = []


def read_cookie_file(data: bytes) -> CookieFile:
    """Reads a login without the cookies that could never be sent, and refuses a file with no
    others.
    """
    if len(data) > MAX_FILE_BYTES:
        raise _too_large(f"A cookie file may have at most {MAX_FILE_BYTES // 2**20} MiB.")
    text = decode_plain(data).text
    if "\0" in text:
        raise _not_a_cookie_file("it is not text, or must be saved again as UTF-8")
    is_json = text.lstrip().startswith(("[", "{"))
    state = _from_json(text) if is_json else _StorageState(cookies=list(_from_netscape(text)))
    usable = [cookie for entry in state.cookies if (cookie := _cookie(entry))]
    fresh = [it for it in usable if it.expires is None or it.expires > time.time()]
    storage = {
        origin_of(split_login(it.origin)[0]): {item.name: item.value for item in it.local_storage}
        for it in state.origins
        if it.local_storage
    }
    if not (fresh or storage):
        raise _no_login(len(state.cookies), len(usable))
    _check_counts(fresh)
    return CookieFile(
        Login(fresh, storage, _origins(fresh, list(storage))),
        expired=len(usable) - len(fresh),
        unusable=len(state.cookies) - len(usable),
    )


def _from_json(text: str) -> _StorageState:
    try:
        parsed = orjson.loads(text)
        return _StorageState.model_validate(
            parsed if isinstance(parsed, dict) else {"cookies": parsed}
        )
    except orjson.JSONDecodeError as error:
        raise _not_a_cookie_file(f"its JSON is broken on line {error.lineno}") from None
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise _not_a_cookie_file(f"in its JSON, {where} is missing or wrong") from None


def _from_netscape(text: str) -> Iterator[_Entry]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = line.lstrip()
        is_http_only, line = line.startswith(_HTTP_ONLY), line.removeprefix(_HTTP_ONLY)
        if not line or line.startswith("#"):
            continue
        # Tabs turn into spaces when a file is copied from a terminal.
        parts = line.split("\t" if "\t" in line else None, len(_COLUMNS) - 1)
        fields = dict(zip(_COLUMNS, map(str.strip, parts), strict=False))
        try:
            # Editors trim the tab before an empty value, and Python writes no expiry as "".
            yield _Entry.model_validate(
                {"value": "", **fields, "expires": fields.get("expires") or None}
                | {"httpOnly": is_http_only}
            )
        except ValidationError:
            raise _not_a_cookie_file(f"line {number} is not a cookie's seven fields") from None


def _cookie(entry: _Entry) -> Cookie | None:
    """Makes a cookie of an entry, or None if a browser would refuse it."""
    host = _host(entry.domain)
    pair = f"{entry.name}={entry.value}"
    is_sendable = pair.isprintable() and ";" not in pair and 1 < len(pair) <= MAX_BYTES
    if not (host and is_sendable):
        return None
    same_site = _SAME_SITE.get((entry.same_site or "").lower())
    expires = entry.expires or 0
    cookie = Cookie(
        entry.name,
        entry.value,
        host,
        entry.path if entry.path and entry.path.startswith("/") else "/",
        int(min(expires, time.time() + MAX_AGE)) if expires > 0 else None,
        bool(entry.secure),
        bool(entry.http_only),
        # Firefox exports "None" where the site said nothing; Chromium refuses that unless secure.
        same_site if entry.secure or same_site != "None" else None,
    )
    is_shared = entry.subdomains or entry.domain.startswith(".") or entry.host_only is False
    if entry.host_only or not is_shared:
        return cookie
    if is_public_suffix(host):
        return None
    return replace(cookie, domain=f".{host}") if registrable_domain(host) else cookie


def _host(domain: str) -> str | None:
    """A cookie's host.

    Writers differ: wget adds the port, curl leaves IPv6 bare, and Python renames localhost.
    """
    name = domain.lstrip(".")
    name = f"[{name}]" if name.count(":") > 1 and "[" not in name else name
    try:
        host = urlsplit(parse_http_url(f"http://{name}/")).hostname
    except ValueError:
        return None
    return "localhost" if host == "localhost.local" else host


def _origins(cookies: list[Cookie], with_storage: list[str]) -> list[str]:
    """The sites to show with the profile. A cookie has no scheme or port, so https is assumed."""
    known = {urlsplit(it).hostname for it in with_storage}
    hosts = dict.fromkeys(it.domain.lstrip(".") for it in cookies)
    guessed = [
        f"https://[{it}]" if ":" in it else f"https://{it}" for it in hosts if it not in known
    ]
    return with_storage + guessed


def _check_counts(cookies: list[Cookie]) -> None:
    """Refuses more cookies than a crawl's jar holds, since what it dropped could be the login."""
    by_domain = Counter(it.domain for it in cookies)
    if len(by_domain) > MAX_DOMAINS or max(by_domain.values(), default=0) > MAX_PER_DOMAIN:
        raise _too_large(
            f"A profile may hold cookies for {MAX_DOMAINS} domains, and {MAX_PER_DOMAIN} for each."
        )


def _no_login(found: int, usable: int) -> Invalid:
    if usable:
        message = "Every cookie in the file has expired. Log in again, and export a new file."
        return Invalid("cookies_expired", message)
    if found:
        return Invalid(
            "no_cookies",
            "The file has no cookie that a browser would accept. Each needs a site's own domain, "
            f"not a public suffix such as co.uk, and at most {MAX_BYTES} printable characters.",
        )
    return Invalid("no_cookies", "The file has no cookies. Log in first, and then export them.")


def _too_large(limit: str) -> TooLarge:
    return TooLarge("cookie_file_too_large", f"{limit} Export only the site that you will crawl.")


def _not_a_cookie_file(why: str) -> Invalid:
    return Invalid(
        "invalid_cookie_file",
        f"This is not a cookie file: {why}. Use a Netscape cookies.txt, "
        "or the JSON from a browser extension or Playwright.",
    )
