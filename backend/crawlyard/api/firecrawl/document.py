"""Describes the document that a scrape, a parse or a job gives for one page."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from crawlyard.api.firecrawl.replies import Reply, described_as
from crawlyard.protocol.wire import WireModel

_IF_ARCHIVED = "Only in a job or an archived scrape."


class PageMetadata(WireModel):
    """Also has the page's other tags, such as `ogTitle`, and what a tool found out about a file."""

    model_config = ConfigDict(extra="allow")

    source_url: str | None = Field(None, alias="sourceURL", description="As it was asked for.")
    url: str | None = Field(None, description="Where its redirects ended.")
    status_code: int | None = None
    content_type: str | None = None
    error: str | None = None
    title: str | None = None
    description: str | None = None
    language: str | None = None
    renderer: Literal["http", "browser"] | None = None
    captured_at: str | None = None
    payload_digest: str | None = Field(None, description="The SHA-256 of the body as served.")
    crawl_id: str | None = Field(None, description=_IF_ARCHIVED)
    page_id: str | None = Field(None, description=_IF_ARCHIVED)
    capture_url: str | None = Field(None, description="Replays an archived scrape in the web UI.")
    scrape_id: str | None = None
    proxy_used: Literal["basic", "stealth"] | None = None
    cache_state: Literal["hit", "miss"] | None = None
    cached_at: str | None = None
    credits_used: int | None = None
    truncated: bool | None = None
    source_filename: str | None = None
    num_pages: int | None = None
    total_pages: int | None = None


class PageOfFile(WireModel):
    page_number: int
    markdown: str


class ActionResults(WireModel):
    screenshots: list[str] | None = None
    scrapes: list[dict[str, str]] | None = Field(None, description="Each has `url` and `html`.")
    javascript_returns: list[dict[str, Any]] | None = Field(
        None, description="Each has `type` and `value`."
    )
    pdfs: list[str] | None = None


class TrackedChange(WireModel):
    previous_scrape_at: str | None
    change_status: Literal["new", "same", "changed", "removed"]
    visibility: Literal["visible"]
    diff: dict[str, Any] | None = Field(None, description="Has the diff as `text` and as `json`.")
    changed_fields: dict[str, Any] | None = Field(
        None, alias="json", description="Each changed field's `previous` and `current` value."
    )


class Formats(WireModel):
    model_config = ConfigDict(extra="allow")

    markdown: str | None = None
    html: str | None = None
    raw_html: str | None = None
    links: list[str] | None = None
    images: list[str] | None = None
    screenshot: str | None = Field(None, description="A `data:` URL.")
    json_answer: Any = Field(None, alias="json", description="The language model's answer.")
    extract: Any = Field(None, description="Version 1's name for `json`.")
    summary: str | None = None
    answer: str | None = Field(None, description="To the format `question`.")
    change_tracking: TrackedChange | None = None
    pages: list[PageOfFile] | None = None
    actions: ActionResults | None = None
    warning: str | None = None


class ScrapedPage(Formats):
    """Has a field for each format that was asked for."""

    metadata: PageMetadata


class PageReply(Reply):
    data: Annotated[Any, described_as(ScrapedPage)]
