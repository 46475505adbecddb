"""The options of a web search, as Firecrawl's clients send them."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints, field_validator

from crawlyard.protocol.scrape_options import Options, ScrapeOptions, Timeout, by_type
from crawlyard.protocol.wire import Name
from crawlyard.urls.parse import host_of, parse_http_url

SourceName = Literal["web", "news", "images"]
CategoryName = Literal["github", "research", "pdf"]
_DOMAIN = re.compile(r"[a-z0-9_][a-z0-9_.-]*")


def _domain(text: str) -> str:
    """Checks a domain for the query, and spells it in ASCII like the hosts of hits."""
    name = text.strip().removeprefix("*.").strip(".")
    if re.fullmatch(r"[\w.-]+", name):
        host = host_of(parse_http_url(f"http://{name}/"))
        if _DOMAIN.fullmatch(host):
            return host.removeprefix("www.")
    raise ValueError("expected a domain such as example.org, with no scheme, port or path")


Domains = Annotated[list[Annotated[Name, AfterValidator(_domain)]], Field(max_length=50)]


class Source(Options):
    type: SourceName


class Category(Options):
    type: CategoryName


class SearchOptions(Options):
    query: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
    limit: int = Field(10, ge=1, le=100)
    """For each source."""
    sources: Annotated[list[Annotated[Source, by_type(Source)]], Field(max_length=10)] = []
    categories: Annotated[list[Annotated[Category, by_type(Category)]], Field(max_length=10)] = []
    include_domains: Domains = []
    exclude_domains: Domains = []
    tbs: Literal["qdr:h", "qdr:d", "qdr:w", "qdr:m", "qdr:y"] | None = None
    lang: Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}(-[A-Za-z]{2})?$")] | None = None
    country: Annotated[str, Field(pattern=r"^[A-Za-z]{2}$")] | None = None
    timeout: Timeout = 60_000
    scrape_options: ScrapeOptions | None = None
    ignore_invalid_urls: bool = Field(True, alias="ignoreInvalidURLs")
    """A hit that is no web address is always left out."""
    enterprise: Any = None

    @field_validator("enterprise")
    @classmethod
    def _never_ignored(cls, modes: Any) -> None:
        if modes:  # They promise privacy, which a warning would come too late for.
            raise ValueError("not supported")

    @property
    def source_names(self) -> list[SourceName]:
        return list(dict.fromkeys(it.type for it in self.sources)) or ["web"]

    @property
    def category_names(self) -> list[CategoryName]:
        return list(dict.fromkeys(it.type for it in self.categories))

    @property
    def locale(self) -> str | None:
        if not self.lang:
            return None
        language, _, region = self.lang.partition("-")
        return "-".join(filter(None, [language.lower(), (region or self.country or "").upper()]))

    def admits(self, url: str) -> bool:
        host = "." + host_of(url).partition(":")[0].rstrip(".")

        def is_in(domains: list[str]) -> bool:
            return any(host.endswith(f".{it}") for it in domains)

        is_included = not self.include_domains or is_in(self.include_domains)
        return is_included and not is_in(self.exclude_domains)

    def warnings(self) -> list[str]:
        sources = self.source_names
        cases = {
            "The shortest time range is a day, so qdr:h counts as qdr:d.": self.tbs == "qdr:h",
            "`country` is ignored without `lang`.": self.country and not self.lang,
            "Categories narrow only the source `web`.": self.categories and sources != ["web"],
            "Image hits are not scraped.": self.scrape_options and "images" in sources,
        }
        return [*super().warnings(), *(text for text, applies in cases.items() if applies)]
