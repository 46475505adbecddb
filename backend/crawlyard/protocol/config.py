"""Defines what to crawl: the `config` of a workflow."""

from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field, model_validator

from crawlyard.protocol.wire import (
    Count,
    HeaderValue,
    HttpUrl,
    Language,
    Name,
    Seconds,
    Text,
    WireModel,
)
from crawlyard.urls.scope import ScopeType

MAX_PATTERNS = 500
DEFAULT_PAGE_TIMEOUT = 120
DEFAULT_BEHAVIOR_TIMEOUT = 60
DEFAULT_BEHAVIORS = "autoscroll,autoplay,autofetch,autoclick,siteSpecific"
ANY_CONTROL = "a"
"""Browsertrix's default for `clickSelector`. Here it leaves the choice to the crawler."""
DEFAULT_LINK_SELECTORS = ["a[href]->href"]

Renderer = Literal["auto", "http", "browser"]
Dedupe = Literal["off", "workflow", "org"]
Rotation = Literal["sticky", "round-robin", "random"]
Patterns = str | Annotated[list[str], Field(max_length=MAX_PATTERNS)] | None
Depth = Annotated[int, Field(ge=-(10**6), le=10**7)]
Hops = Annotated[int, Field(ge=0, le=100)]


def as_list(patterns: Patterns) -> list[str]:
    """Patterns as a list, without blank ones: forms send those, and they would match every URL."""
    return [it for it in ([patterns] if isinstance(patterns, str) else patterns or []) if it]


class Seed(WireModel):
    """A value that is set here replaces the config's."""

    url: HttpUrl
    scope_type: ScopeType | None = None
    include: Patterns = None
    exclude: Patterns = None
    sitemap: bool | HttpUrl | None = None
    allow_hash: bool | None = None
    depth: Depth | None = None
    extra_hops: Hops | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_url(cls, value: Any) -> Any:
        return {"url": value} if isinstance(value, str) else value


class SessionPool(WireModel):
    size: int = Field(1000, ge=1, le=10_000)
    max_error_score: float = Field(3, gt=0, le=1000)
    max_uses: int = Field(50, ge=1, le=10**9)
    max_age_seconds: int = Field(3000, ge=1, le=10**9)
    user_agents: Annotated[list[HeaderValue], Field(max_length=100)] = []
    """Each session keeps to one of these."""


class PathRules(WireModel):
    """They narrow the scope, where a config's `include` widens it."""

    include: Patterns = None
    exclude: Patterns = None
    on_full_url: bool = False
    below_seed: bool = False
    max_segments: Count | None = None
    ignore_query: bool = False
    sitemap_only: bool = False


class CrawlConfig(WireModel):
    """Without its seeds, which can number millions and are stored apart."""

    scope_type: ScopeType | None = "prefix"
    include: Patterns = None
    exclude: Patterns = None
    paths: PathRules | None = None
    allow_traps: Patterns = None
    """Regexes for URLs that are followed although they look like traps."""
    depth: Depth | None = -1
    limit: Count | None = 0
    extra_hops: Hops | None = 0
    use_sitemap: bool | None = False
    use_robots: bool | None = False
    fail_on_failed_seed: bool | None = False
    seed_file_id: UUID | None = None
    select_links: Annotated[list[Name], Field(max_length=50)] | None = DEFAULT_LINK_SELECTORS
    renderer: Renderer | None = None
    lang: Annotated[HeaderValue, Field(max_length=100)] | None = None
    user_agent: HeaderValue | None = None
    page_load_timeout: Seconds | None = None
    page_extra_delay: Seconds | None = 0
    skip_tls_verification: bool | None = False
    """Whether a site is captured although its certificate is bad."""

    dedupe: Dedupe | None = "off"
    """Whose earlier captures a crawl may refer to, in place of storing them again."""

    session_pool: bool | SessionPool | None = None
    proxy_rotation: Rotation | None = None

    # For a crawl that sends credentials.
    allow_actions: Patterns = None
    """Regexes for URLs that are requested although they look like actions."""
    logged_in_check: Name | None = None
    """A CSS selector that matches on logged-in pages, or a text that they show."""

    # For the text of the files that are captured as pages.
    document_text: bool | None = True
    ocr: bool | None = False
    ocr_language: Language | None = None
    transcribe: bool | None = False
    speech_model: Name | None = None
    speech_language: Language | None = None

    # For the browser lane.
    screenshots: bool | None = True
    workers: Count | None = None
    """Tabs in each worker."""
    block_ads: bool | None = False
    behaviors: Name | None = DEFAULT_BEHAVIORS
    behavior_timeout: Seconds | None = None
    post_load_delay: Seconds | None = 0
    click_selector: Name | None = ANY_CONTROL
    dismiss_consent: bool | None = True
    custom_behaviors: Annotated[list[Text], Field(max_length=50)] | None = []
    fail_on_content_check: bool | None = None
    always_add_behavior_links: bool | None = None
    save_storage: bool | None = None

    # Kept for clients that set them, to no effect.
    headless: bool | None = None
    generate_wacz: bool | None = Field(None, alias="generateWACZ")
    combine_warc: bool | None = Field(None, alias="combineWARC")
    logging: Name | None = None

    @property
    def pool(self) -> SessionPool | None:
        return SessionPool() if self.session_pool is True else self.session_pool or None

    @property
    def behaviour_names(self) -> frozenset[str]:
        names = DEFAULT_BEHAVIORS if self.behaviors is None else self.behaviors
        return frozenset(filter(None, map(str.strip, names.split(","))))

    @property
    def link_selectors(self) -> list[tuple[str, str]]:
        """Each `selector->attribute` of `selectLinks`. Empty for the default, which is faster."""
        if self.select_links in (None, DEFAULT_LINK_SELECTORS):
            return []
        parts = (text.rpartition("->") for text in self.select_links or ())
        return [(selector.strip(), name.strip().removeprefix("@")) for selector, _, name in parts]

    def changed(self, changes: dict[str, Any]) -> "CrawlConfig":
        """A copy with these fields replaced. Within an object too, only the given keys change."""
        fields = self.model_dump(by_alias=False)
        for name, value in changes.items():
            are_objects = isinstance(value, dict) and isinstance(fields[name], dict)
            fields[name] = fields[name] | value if are_objects else value
        return CrawlConfig.model_validate(fields)

    @model_validator(mode="after")
    def _default_scope(self) -> "CrawlConfig":
        if self.scope_type is None or "scope_type" not in self.model_fields_set:
            self.scope_type = "custom" if as_list(self.include) else "prefix"
        return self
