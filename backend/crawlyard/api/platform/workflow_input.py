"""Workflows as clients send them, and the checks that need this deployment's settings."""

import asyncio
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field, ValidationInfo, field_validator, model_validator

from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.regex_pool import RegexPool
from crawlyard.api.errors import invalid_field
from crawlyard.clock import now
from crawlyard.domain.workflows.schedule import next_tick
from crawlyard.domain.workflows.seed_lists import NewSeeds
from crawlyard.domain.workflows.validation import check_config
from crawlyard.errors import Invalid
from crawlyard.protocol.config import CrawlConfig, PathRules, Seed, SessionPool
from crawlyard.protocol.wire import Count, Ids, Name, Seconds, StrictModel, Tags, Text, WireModel
from crawlyard.settings import Settings

MAX_INLINE_SEEDS = 100_000
WINDOWS_PER_WORKER = 2
Scale = Annotated[int, Field(strict=True, ge=1, le=1000)]
_WHEN_NULL: dict[str, Any] = {
    "description": None,
    "tags": [],
    "auto_add_collections": [],
    "crawl_timeout": 0,
    "max_crawl_size": 0,
    "crawl_filename_template": None,
    "crawler_channel": "default",
    "proxy_id": None,
    "schedule": "",
    "schedule_timezone": "UTC",
}
"""The fields that are stored as they come, and what null or a blank means for each."""


# Only requests are strict: a stored config may have been written by another release.
class SeedIn(Seed, StrictModel):
    pass


class _NullResets(StrictModel):
    @field_validator("*", mode="before")
    @classmethod
    def _default_for_null(cls, value: Any, info: ValidationInfo) -> Any:
        return cls.model_fields[str(info.field_name)].get_default() if value is None else value


class SessionPoolIn(SessionPool, _NullResets):
    pass


class PathRulesIn(PathRules, _NullResets):
    pass


class ConfigIn(CrawlConfig, StrictModel):
    seeds: Annotated[list[SeedIn], Field(max_length=MAX_INLINE_SEEDS)] | None = None
    session_pool: SessionPoolIn | bool | None = None
    paths: PathRulesIn | None = None

    def sent(self) -> dict[str, Any]:
        """The settings that the request names. Seeds take the place of a seed file."""
        named = self.model_dump(by_alias=False, exclude_unset=True, exclude={"seeds"})
        return {"seed_file_id": None, **named} if self.seeds else named

    @model_validator(mode="after")
    def _default_scope(self) -> "ConfigIn":
        """Does nothing, because a scope that was left out must not count as sent."""
        return self


class ScaleIn(WireModel):
    scale: Scale | None = None
    browser_windows: Scale | None = None

    def workers(self, settings: Settings) -> int | None:
        most = settings.max_scale
        name, asked, per_worker = ("scale", self.scale, 1)
        if self.browser_windows:  # A workflow that is read, edited and sent back has both.
            name, asked, per_worker = ("browserWindows", self.browser_windows, WINDOWS_PER_WORKER)
        if asked and asked > most * per_worker:
            message = f"Input should be less than or equal to {most * per_worker}"
            raise invalid_field("less_than_equal", ("body", name), message, asked)
        return -(-asked // per_worker) if asked else None


class _WorkflowFields(ScaleIn):
    description: Text | None = None
    tags: Tags | None = None
    run_now: bool | None = False
    schedule: Name | None = None
    schedule_timezone: Name | None = None
    profileid: UUID | Literal[""] | None = None
    proxy_id: Name | None = None
    crawler_channel: Name | None = None
    auto_add_collections: Ids | None = None
    crawl_timeout: Seconds | None = None
    max_crawl_size: Count | None = None
    crawl_filename_template: Name | None = None


class WorkflowChange(_WorkflowFields):
    name: Name | None = None
    config: ConfigIn | None = None


class WorkflowIn(_WorkflowFields):
    name: Name
    config: ConfigIn
    job_type: Literal["url-list", "seed-crawl", "custom"] | None = "custom"


async def checked_fields(
    settings: Settings,
    capabilities: Capabilities,
    regex_pool: RegexPool,
    body: WorkflowIn | WorkflowChange,
) -> tuple[dict[str, Any], NewSeeds | None]:
    """The stored fields that were sent, with `config` as a dict of its own, and any seeds."""
    capabilities.require(
        body.config.renderer if body.config else None, body.crawler_channel, body.proxy_id
    )

    sent = _WHEN_NULL.keys() & body.model_fields_set
    fields = {name: getattr(body, name) or _WHEN_NULL[name] for name in sent}
    if body.description is not None:
        fields["description"] = body.description
    # Null leaves a workflow's profile as it is, but keeps the default one out of a new workflow.
    is_new = isinstance(body, WorkflowIn)
    if body.profileid is not None or (is_new and "profileid" in body.model_fields_set):
        fields["profile_id"] = body.profileid or None
    if body.name is not None:
        fields["name"] = body.name
    if workers := body.workers(settings):
        fields["scale"] = workers
    await asyncio.to_thread(next_tick, body.schedule or "", body.schedule_timezone or "UTC", now())
    if body.config is None:
        return fields, None
    config, seeds = body.config, body.config.seeds or []
    await regex_pool.run(lambda: check_config(config, seeds))
    fields["config"] = config.sent()
    if config.seeds == [] and not config.seed_file_id:
        raise Invalid("no_seeds", "config.seeds: a workflow needs at least one seed.")
    return fields, await asyncio.to_thread(NewSeeds.of, seeds) if seeds else None
