"""Reads workflows as clients send them."""

from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field

from crawlyard.actions.workflows.drafts import ConfigIn, WorkflowDraft
from crawlyard.api.errors import invalid_field
from crawlyard.protocol.wire import Count, Ids, Name, Seconds, Tags, Text, WireModel
from crawlyard.settings import Settings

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
    dedupe_coll_id: UUID | Literal[""] | None = None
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
    must_run: bool = False
    """Starts a crawl as `runNow` does, but saves no workflow if that crawl is refused."""


def draft_of(body: WorkflowIn | WorkflowChange, settings: Settings) -> WorkflowDraft:
    sent = _WHEN_NULL.keys() & body.model_fields_set
    fields = {name: getattr(body, name) or _WHEN_NULL[name] for name in sent}
    if body.description is not None:
        fields["description"] = body.description
    # Null leaves these as they are, but keeps the default out of a new workflow. A blank clears.
    is_new = isinstance(body, WorkflowIn)
    for given, stored in (("profileid", "profile_id"), ("dedupe_coll_id", "dedupe_coll_id")):
        value = getattr(body, given)
        if value is not None or (is_new and given in body.model_fields_set):
            fields[stored] = value or None
    if body.name is not None:
        fields["name"] = body.name
    if workers := body.workers(settings):
        fields["scale"] = workers
    if isinstance(body, WorkflowChange):
        return WorkflowDraft(fields, body.config, bool(body.run_now))
    fields["job_type"] = body.job_type or "custom"
    return WorkflowDraft(fields, body.config, body.run_now or body.must_run, body.must_run)
