"""Holds a workflow as a caller gives it, and checks it against what this deployment offers."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator, model_validator

from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.regex_pool import RegexPool
from crawlyard.clock import now
from crawlyard.domain.workflows.schedule import next_tick
from crawlyard.domain.workflows.seed_lists import NewSeeds
from crawlyard.domain.workflows.validation import check_config, no_seeds
from crawlyard.domain.workflows.workflow import METADATA
from crawlyard.errors import Invalid
from crawlyard.protocol.config import CrawlConfig, PathRules, Seed, SessionPool
from crawlyard.protocol.wire import StrictModel
from crawlyard.settings import Settings

MAX_INLINE_SEEDS = 100_000
_SETTABLE = METADATA | {
    "job_type",
    "crawler_channel",
    "profile_id",
    "proxy_id",
    "dedupe_coll_id",
    "crawl_timeout",
    "max_crawl_size",
    "scale",
    "crawl_filename_template",
    "schedule",
    "schedule_timezone",
}
"""The other fields of a workflow, such as its organisation and its counts, are the platform's."""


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


@dataclass(frozen=True)
class WorkflowDraft:
    """A new workflow, or a change to one, as a caller gives it."""

    fields: dict[str, Any]
    """The fields of `Workflow` that the caller names, but for `config`."""
    config: ConfigIn | None = None
    run_now: bool = False
    must_run: bool = False
    """Whether a new workflow is refused together with its first crawl."""


@dataclass
class DraftChecks:
    _settings: Settings
    _capabilities: Capabilities
    _regex_pool: RegexPool

    async def checked(self, draft: WorkflowDraft) -> tuple[dict[str, Any], NewSeeds | None]:
        """The draft's fields, with `config` as a dict of what it names, and any seeds."""
        fields, config = dict(draft.fields), draft.config
        if others := sorted(fields.keys() - _SETTABLE):
            raise Invalid("invalid_field", f"A workflow's {others[0]} cannot be set.")
        self._capabilities.require(
            config.renderer if config else None,
            fields.get("crawler_channel"),
            fields.get("proxy_id"),
        )
        if not 1 <= fields.get("scale", 1) <= self._settings.max_scale:
            raise Invalid("invalid_scale", f"scale must be from 1 to {self._settings.max_scale}.")
        schedule, timezone = fields.get("schedule", ""), fields.get("schedule_timezone", "UTC")
        await asyncio.to_thread(next_tick, schedule, timezone, now())
        if config is None:
            return fields, None
        seeds = config.seeds or []
        await self._regex_pool.run(lambda: check_config(config, seeds))
        fields["config"] = config.sent()
        if config.seeds == [] and not config.seed_file_id:
            raise no_seeds()
        return fields, await asyncio.to_thread(NewSeeds.of, seeds) if seeds else None
