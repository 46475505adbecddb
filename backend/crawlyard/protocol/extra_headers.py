"""Headers that a caller wants sent. They may be credentials, so only its own sites get them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from crawlyard.urls.parse import site_relative

_HARMLESS = frozenset({"user-agent", "accept", "accept-language", "referer"})


@dataclass(frozen=True)
class ExtraHeaders:
    values: dict[str, str]
    sites: frozenset[str]
    """Each stands for its subdomains too."""

    @classmethod
    def for_sites_of(cls, values: dict[str, str], urls: Iterable[str]) -> "ExtraHeaders | None":
        return cls(values, frozenset(map(_site, urls))) if values else None

    @property
    def credentials(self) -> dict[str, str]:
        """The headers that may log a request in, which is any that is not known to be harmless."""
        return {name: it for name, it in self.values.items() if name.lower() not in _HARMLESS}

    def added_to(self, headers: Mapping[str, str], url: str) -> dict[str, str]:
        labels = _site(url).split(".")
        if not any(".".join(labels[at:]) in self.sites for at in range(len(labels))):
            return dict(headers)
        fields = {name.lower(): (name, value) for name, value in headers.items()}
        for name, value in self.values.items():
            own = fields.get("cookie") if name.lower() == "cookie" else None
            fields[name.lower()] = (name, f"{value}; {own[1]}" if own else value)
        return dict(fields.values())


def _site(url: str) -> str:
    return site_relative(url).partition("/")[0]
