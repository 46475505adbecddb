"""Headers that a caller wants sent. They may be credentials, so only its own sites get them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from crawlyard.urls.parse import host_of, site_relative
from crawlyard.urls.suffixes import registrable_domain

_HARMLESS = frozenset({"user-agent", "accept", "accept-language", "referer"})


@dataclass(frozen=True)
class ExtraHeaders:
    """A caller's headers, and the sites that they may be sent to."""

    values: dict[str, str]
    sites: frozenset[str]
    """Each stands for its subdomains too, unless those are other parties' sites."""

    @classmethod
    def for_sites_of(cls, values: dict[str, str], urls: Iterable[str]) -> "ExtraHeaders | None":
        return cls(values, frozenset(map(_site, urls))) if values else None

    @property
    def credentials(self) -> dict[str, str]:
        """The headers that may log a request in, which is any that is not known to be harmless."""
        return {name: it for name, it in self.values.items() if name.lower() not in _HARMLESS}

    def added_to(self, headers: Mapping[str, str], url: str) -> dict[str, str]:
        """A request's headers with these added, if its URL is on one of the sites."""
        if self.sites.isdisjoint(_host_and_parents(host_of(url))):
            return dict(headers)
        fields = {name.lower(): (name, value) for name, value in headers.items()}
        for name, value in self.values.items():
            own = fields.get("cookie") if name.lower() == "cookie" else None
            fields[name.lower()] = (name, f"{value}; {own[1]}" if own else value)
        return dict(fields.values())


def _site(url: str) -> str:
    """The host without `www.`, unless that would leave a public suffix such as `gov.uk`."""
    host, bare = host_of(url), site_relative(url).partition("/")[0]
    return bare if bare in _host_and_parents(host) else host


def _host_and_parents(host: str) -> list[str]:
    """The host and each domain above it, up to its registrable domain, all with its port."""
    labels, domain = host.split("."), registrable_domain(host.partition(":")[0])
    levels = len(labels) - domain.count(".") if domain else 1
    return [".".join(labels[at:]) for at in range(levels)]
