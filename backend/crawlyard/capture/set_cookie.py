"""Reads a Set-Cookie header as Chromium does, which follows RFC 6265bis."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

from crawlyard.capture.header_bytes import with_stand_ins
from crawlyard.protocol.sessions import Cookie
from crawlyard.urls.suffixes import registrable_domain

MAX_BYTES = 4096
MAX_ATTRIBUTE_BYTES = 1024
MAX_AGE = 400 * 86400

_CONTROL = re.compile(rb"[\x00-\x1f\x7f]")
_LOOPBACK = re.compile(r"(.+\.)?localhost\.?|127(\.\d+){3}|::1")
_SECONDS = re.compile(r"[-+]?\d+", re.A)
_DATE_TOKEN = re.compile(r"[0-9A-Za-z:]+")
_TIME = re.compile(r"(\d\d?):(\d\d?):(\d\d?)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def parse_set_cookie(url: str, header: bytes, server_date: str = "") -> Cookie | None:
    """The cookie that a response sets, or None if a browser would refuse it."""
    pair, *rest = header.split(b";")
    name, value = _split(pair if b"=" in pair else b"=" + pair)
    if not 0 < len(name + value) <= MAX_BYTES or _CONTROL.search(name + value):
        return None
    options = {
        key.decode("latin-1").lower(): with_stand_ins(it)
        for key, it in map(_split, rest)
        if len(it) <= MAX_ATTRIBUTE_BYTES
    }
    parts = urlsplit(url)
    host, domain = parts.hostname or "", options.get("domain", "").lstrip(".").lower()
    is_shared = bool(domain) and may_share(host, domain)
    path, same_site = options.get("path", ""), options.get("samesite", "").title()
    cookie = Cookie(
        with_stand_ins(name),
        with_stand_ins(value),
        f".{domain}" if is_shared else host,
        path if path.startswith("/") else parts.path.rpartition("/")[0] or "/",
        _expiry(options, server_date),
        "secure" in options,
        "httponly" in options,
        same_site if same_site in ("Strict", "Lax", "None") else None,
    )
    is_own = domain in ("", host) or is_shared
    return cookie if is_own and _keeps_its_promises(cookie) else None


def may_share(host: str, domain: str) -> bool:
    """Whether a host may set and get the cookies of a domain and its subdomains."""
    if not f".{host}".endswith(f".{domain}"):
        return False
    site = registrable_domain(host)
    return site is not None and site == registrable_domain(domain)


def is_secure(scheme: str, host: str) -> bool:
    """Whether a browser sends `Secure` cookies there."""
    return scheme == "https" or _LOOPBACK.fullmatch(host) is not None


def _split(pair: bytes) -> tuple[bytes, bytes]:
    name, _, value = pair.partition(b"=")
    return name.strip(b" \t"), value.strip(b" \t")


def _keeps_its_promises(cookie: Cookie) -> bool:
    """Whether the cookie is as its name's prefix and its SameSite demand."""
    name = cookie.name.lower()
    if name.startswith("__host-") and (cookie.path != "/" or cookie.domain.startswith(".")):
        return False
    needs_secure = cookie.same_site == "None" or name.startswith(("__secure-", "__host-"))
    return cookie.secure or not needs_secure


def _expiry(options: dict[str, str], server_date: str) -> float | None:
    now = int(time.time())
    if _SECONDS.fullmatch(seconds := options.get("max-age", "")):
        return now + max(-1, min(int(seconds), MAX_AGE))
    if (expires := _timestamp(options.get("expires", ""))) is None:
        return None
    # The date is by the server's clock, which may be wrong.
    return now + max(-1, min(expires - (_timestamp(server_date) or now), MAX_AGE))


def _timestamp(date: str) -> int | None:
    """Reads a date's parts in whatever order they come. Its time zone does not count."""
    tokens = _DATE_TOKEN.findall(date.lower())
    clock = next(filter(None, map(_TIME.match, tokens)), None)
    month = next((_MONTHS.index(it[:3]) + 1 for it in tokens if it[:3] in _MONTHS), None)
    numbers = [it for it in tokens if it.isdigit() and len(it) <= 5]
    day = next((it for it in numbers if len(it) <= 2), None)
    if not (clock and month and day and len(numbers) > 1):
        return None
    numbers.remove(day)
    year = int(numbers[0])
    year += 2000 if year < 70 else 1900 if year < 100 else 0
    hour, minute, second = map(int, clock.groups())
    with suppress(ValueError):
        return int(datetime(year, month, int(day), hour, minute, second, tzinfo=UTC).timestamp())
    return None
