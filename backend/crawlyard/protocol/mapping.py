"""A map: its options, as Firecrawl's clients send them, and the call that asks for one."""

from typing import Annotated, Literal, Self, TypedDict

from pydantic import Field, model_validator

from crawlyard.protocol.job_options import PathOptions
from crawlyard.protocol.scrape_options import Location, Timeout
from crawlyard.protocol.scraping import FetchingCall
from crawlyard.protocol.wire import Label, Name
from crawlyard.urls.query_filter import QueryFilter, fold_keys

MAX_LINKS = 100_000
Keys = Annotated[list[Label], Field(max_length=64)]


class MapOptions(PathOptions):
    search: Name = ""
    sitemap: Literal["include", "skip", "only"] = "include"
    include_subdomains: bool = True
    limit: int = Field(5000, ge=1, le=MAX_LINKS)
    timeout: Timeout = 60_000
    location: Location = Location()

    ignore_query_parameters: bool | None = None
    strip_tracking_params: bool = True
    drop_action_urls: bool = True
    extra_tracking_params: Keys = []
    extra_action_params: Keys = []
    preserve_params: Keys = []

    ignore_sitemap: bool = False
    sitemap_only: bool = False

    @model_validator(mode="after")
    def _from_v1(self) -> Self:
        skips = self.ignore_sitemap or self.sitemap == "skip"
        only = self.sitemap_only or self.sitemap == "only"
        if skips and only:
            raise ValueError("sitemaps cannot be both skipped and the only source")
        self.sitemap = "skip" if skips else "only" if only else "include"
        return self

    @property
    def query_filter(self) -> QueryFilter:
        override = self.ignore_query_parameters
        return QueryFilter(
            drops_actions=self.drop_action_urls if override is None else override,
            strips_trackers=self.strip_tracking_params if override is None else override,
            strips_unprotected=bool(override),
            more_actions=fold_keys(self.extra_action_params),
            more_trackers=fold_keys(self.extra_tracking_params),
            preserved=fold_keys(self.preserve_params),
        )


class MapCall(FetchingCall):
    """Asks the scraper for a site's map."""

    path = "/map"
    options: MapOptions


class MapReply(TypedDict):
    """The URLs of a map, and how many were dropped as actions or stripped of trackers."""

    links: list[dict[str, str]]
    dropped: int
    stripped: int
    warnings: list[str]
