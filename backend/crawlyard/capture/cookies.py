"""A cookie jar (RFC 6265) whose cookies can move to and from a browser, and be stored.

aiohttp's jar keeps expiry and host-only marks to itself, and the standard library's renames hosts.
"""

import time
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from crawlyard.capture.set_cookie import is_secure, may_share, parse_set_cookie
from crawlyard.protocol.sessions import Cookie

MAX_PER_DOMAIN = 180
MAX_DOMAINS = 500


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
        shared = (f".{it}" for it in parents if f".{it}" in self._by_domain and may_share(host, it))
        secure = is_secure(parts.scheme, host)
        fitting = [
            it
            for domain in (host, *shared)
            for it in self._by_domain.get(domain, {}).values()
            if _is_fresh(it) and (secure or not it.secure) and _is_under(parts.path, it.path)
        ]
        fitting.sort(key=lambda it: -len(it.path))
        return "; ".join(f"{it.name}={it.value}" if it.name else it.value for it in fitting)

    def receive(self, url: str, set_cookie: str, server_date: str = "") -> None:
        """Takes a Set-Cookie header, in which bytes that are not UTF-8 are surrogates."""
        header = set_cookie.encode(errors="surrogateescape")
        if cookie := parse_set_cookie(url, header, server_date):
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


def _is_fresh(cookie: Cookie) -> bool:
    return cookie.expires is None or cookie.expires > time.time()


def _is_under(path: str, prefix: str) -> bool:
    return path == prefix or path.startswith(prefix if prefix.endswith("/") else f"{prefix}/")
