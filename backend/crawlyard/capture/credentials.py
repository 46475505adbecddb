"""Knows which URLs get credentials that a user has given: a profile, basic auth or a header."""

from collections.abc import Collection
from urllib.parse import urlsplit

from crawlyard.protocol.extra_headers import ExtraHeaders
from crawlyard.protocol.sessions import Login
from crawlyard.urls.parse import origin_of


class Credentials:
    """The sites for which a crawl or a scrape has some way of logging in."""

    def __init__(
        self,
        login: Login | None = None,
        basic_auth_origins: Collection[str] = (),
        headers: ExtraHeaders | None = None,
    ) -> None:
        self._origins = basic_auth_origins
        self._headers = headers if headers and headers.credentials else None
        login = login or Login()
        self._cookies = login.cookies
        # Cookies that have expired count too: the user still means to be logged in there.
        self._domains = {it.domain for it in login.cookies}
        self._domains |= {
            urlsplit(it).hostname or "" for it in (*login.origins, *login.local_storage)
        }

    def are_sent_to(self, url: str) -> bool:
        if self._origins and origin_of(url) in self._origins:
            return True
        return bool(self._headers and self._headers.added_to({}, url)) or self.has_profile_for(url)

    def has_profile_for(self, url: str) -> bool:
        if not self._domains:
            return False
        return not self._domains.isdisjoint(_cookie_domains(url))

    def folders(self, url: str) -> list[str]:
        """The folders on this URL's host to which some of the profile's cookies are restricted."""
        domains = _cookie_domains(url)
        return sorted({it.path for it in self._cookies if it.domain in domains} - {"/"})


def _cookie_domains(url: str) -> list[str]:
    host = urlsplit(url).hostname or ""
    labels = host.split(".")
    return [host, *("." + ".".join(labels[at:]) for at in range(len(labels)))]
