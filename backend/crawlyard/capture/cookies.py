"""A cookie jar (RFC 6265) whose cookies can move to and from a browser, and be stored.

aiohttp's jar keeps expiry and host-only marks to itself, and the standard library's renames hosts.
"""

import time
from collections.abc import Iterable, Iterator
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import urlsplit

from crawlyard.protocol.sessions import Cookie
from crawlyard.urls.suffixes import registrable_domain

MAX_BYTES = 4096
MAX_PER_DOMAIN = 180
MAX_DOMAINS = 500
MAX_AGE = 400 * 86400


class CookieJar:
    """The cookies of one session. `version` rises with each change."""

    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self.version = 0
        self._by_domain: dict[str, dict[tuple[str, str], Cookie]] = {}
        for cookie in cookies:
            self.put(cookie)

    def __iter__(self) -> Iterator[Cookie]:
        return (it for held in self._by_domain.values() for it in held.values() if _is_fresh(it))

    def header(self, url: str) -> str:
        """The Cookie header for a request, or an empty string."""
        if not self._by_domain:
            return ""
        parts = urlsplit(url)
        host = parts.hostname or ""
        labels = host.split(".")
        parents = (".".join(labels[at:]) for at in range(len(labels)))
        shared = (f".{it}" for it in parents if f".{it}" in self._by_domain and _shares(host, it))
        secure = parts.scheme == "https" or host in ("localhost", "127.0.0.1")
        fitting = [
            it
            for domain in (host, *shared)
            for it in self._by_domain.get(domain, {}).values()
            if _is_fresh(it) and (secure or not it.secure) and _is_under(parts.path, it.path)
        ]
        fitting.sort(key=lambda it: -len(it.path))
        return "; ".join(f"{it.name}={it.value}" if it.name else it.value for it in fitting)

    def receive(self, url: str, set_cookie: str) -> None:
        if cookie := _parse(url, set_cookie):
            self.put(cookie)

    def put(self, cookie: Cookie) -> None:
        held = self._by_domain.setdefault(cookie.domain, {})
        if held.get((cookie.name, cookie.path)) != cookie:
            held[cookie.name, cookie.path] = cookie
            self.version += 1
        if len(held) > MAX_PER_DOMAIN:
            del held[next(iter(held))]
        if len(self._by_domain) > MAX_DOMAINS:  # The first are those of the login or the seeds.
            del self._by_domain[list(self._by_domain)[MAX_DOMAINS // 2]]

    def follow(self, before: Iterable[Cookie], after: Iterable[Cookie]) -> None:
        """Takes over only what a browser changed, because other tabs change the jar too."""
        old, new = set(before), set(after)
        kept = {(it.domain, it.name, it.path) for it in new}
        for gone in (it for it in old if (it.domain, it.name, it.path) not in kept):
            if self._by_domain.get(gone.domain, {}).pop((gone.name, gone.path), None):
                self.version += 1
        for cookie in new - old:
            self.put(cookie)


def _shares(host: str, domain: str) -> bool:
    """Whether a host may set and get the cookies of a domain and its subdomains."""
    if not f".{host}".endswith(f".{domain}"):
        return False
    site = registrable_domain(host)
    return site is not None and site == registrable_domain(domain)


def _is_fresh(cookie: Cookie) -> bool:
    return cookie.expires is None or cookie.expires > time.time()


def _is_under(path: str, prefix: str) -> bool:
    return path == prefix or path.startswith(prefix if prefix.endswith("/") else f"{prefix}/")


def _parse(url: str, header: str) -> Cookie | None:
    pair, *rest = header.split(";")
    name, value = (it.strip() for it in (pair.split("=", 1) if "=" in pair else ("", pair)))
    options = {it[0].strip().lower(): it[2].strip() for it in (it.partition("=") for it in rest)}
    parts = urlsplit(url)
    host, domain = parts.hostname or "", options.get("domain", "").lstrip(".").lower()
    is_shared = bool(domain) and _shares(host, domain)
    if len(pair) > MAX_BYTES or not pair.isprintable() or not (domain in ("", host) or is_shared):
        return None
    path = options.get("path", "")
    same_site = options.get("samesite", "").title()
    return Cookie(
        name,
        value,
        f".{domain}" if is_shared else host,
        path if path.startswith("/") else parts.path.rpartition("/")[0] or "/",
        _expiry(options),
        "secure" in options,
        "httponly" in options,
        same_site if same_site in ("Strict", "Lax", "None") else None,
    )


def _expiry(options: dict[str, str]) -> float | None:
    try:
        if "max-age" in options:
            return int(time.time()) + min(int(options["max-age"]), MAX_AGE)
        date = parsedate_tz(options.get("expires", ""))
        return min(mktime_tz(date), int(time.time()) + MAX_AGE) if date else None
    except (ValueError, OverflowError):
        return None
