"""What Firecrawl's clients send to start a crawl or a batch."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from crawlyard.protocol.config import MAX_PATTERNS, PathRules
from crawlyard.protocol.scrape_options import Headers, Options, ScrapeOptions, also_takes
from crawlyard.protocol.wire import Count, HttpUrl, Text

MAX_BATCH_URLS = 10_000
JobKind = Literal["crawl", "batch", "scrape"]
"""A `scrape` is the job behind an archived scrape. Its caller gets its one document."""
JobEvent = Literal["started", "page", "completed", "failed"]
Width = Annotated[int, Field(ge=1)]


class Webhook(Options):
    url: HttpUrl
    headers: Headers = {}
    metadata: Annotated[dict[str, Any], Field(max_length=100)] = {}
    events: list[JobEvent] = ["started", "page", "completed", "failed"]


_OrItsUrl = BeforeValidator(
    lambda given: {"url": given} if isinstance(given, str) else given,
    json_schema_input_type=Webhook | str,
)


class JobOptions(Options):
    webhook: Annotated[Webhook, _OrItsUrl] | None = None
    max_concurrency: Width | None = None
    keep: bool = Field(False, description="Crawlyard's own: the job never expires.")


class PathOptions(Options):
    """The filter on URLs that a crawl and a map both take."""

    include_paths: Annotated[list[Text], Field(max_length=MAX_PATTERNS)] = []
    exclude_paths: Annotated[list[Text], Field(max_length=MAX_PATTERNS)] = []
    regex_on_full_url: bool = Field(False, alias="regexOnFullURL")
    max_depth: Count | None = None
    """Version 1's, which counts the segments of a path."""

    def path_rules(self, **more: bool) -> PathRules:
        return PathRules(
            include=self.include_paths,
            exclude=self.exclude_paths,
            on_full_url=self.regex_on_full_url,
            max_segments=self.max_depth,
            **more,
        )


class CrawlRequest(JobOptions, PathOptions):
    model_config = also_takes(
        {key: {"type": "boolean"} for key in ("allowBackwardLinks", "ignoreSitemap")}
    )

    url: Text
    scrape_options: ScrapeOptions = ScrapeOptions()
    prompt: Text | None = None
    limit: Annotated[int, Field(ge=1, le=10**9)] = 10_000
    max_discovery_depth: Annotated[int, Field(ge=0, le=10**6)] | None = None
    sitemap: Literal["include", "skip", "only"] = "include"
    crawl_entire_domain: bool = False
    allow_subdomains: bool = False
    allow_external_links: bool = False
    ignore_query_parameters: bool = False
    ignore_robots_txt: bool = False
    deduplicate_similar_urls: bool = Field(True, alias="deduplicateSimilarURLs")
    delay: Annotated[float, Field(ge=0, le=3600)] = 0

    @model_validator(mode="before")
    @classmethod
    def _from_v1(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = dict(given)
        if given.pop("allowBackwardLinks", None):
            given["crawlEntireDomain"] = True
        if given.pop("ignoreSitemap", None):
            given["sitemap"] = "skip"
        return given


class BatchRequest(JobOptions, ScrapeOptions):
    urls: Annotated[list[str], Field(min_length=1, max_length=MAX_BATCH_URLS)]
    ignore_invalid_urls: bool = Field(True, alias="ignoreInvalidURLs")
    append_to_id: str | None = None
