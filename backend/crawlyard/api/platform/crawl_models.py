"""Crawls on the wire."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from pydantic import Field

from crawlyard.actions.file_links import FileOut
from crawlyard.actions.platform import Platform
from crawlyard.api.platform.workflow_models import ConfigOut
from crawlyard.domain.items.item import Item, Stats
from crawlyard.protocol.states import State
from crawlyard.protocol.wire import Timestamp, WireModel


class CrawlOut(WireModel):
    type: str
    id: str
    user_id: UUID = Field(alias="userid")
    user_name: str | None = None
    org_id: UUID = Field(alias="oid")
    workflow_id: UUID | None = Field(alias="cid")
    workflow_rev: int | None = Field(alias="cid_rev")
    profileid: UUID | None = None
    profile_name: str | None = None
    name: str | None
    description: str | None
    tags: list[str]
    collection_ids: list[UUID] = []
    started: Timestamp
    finished: Timestamp | None
    state: State
    state_reason: str | None
    stats: Stats
    file_size: int
    file_count: int
    errors: list[str] = []
    config: ConfigOut | None
    first_seed: str
    seed_count: int
    stopping: bool
    manual: bool
    scale: int
    crawler_channel: str
    image: str | None = None
    exec_seconds: int = Field(alias="crawlExecSeconds")
    qa_crawl_exec_seconds: int = 0
    storage_quota_reached: bool = False
    exec_minutes_quota_reached: bool = False
    review_status: int | None = None
    qa_run_count: int = 0
    active_qa_stats: Stats | None = Field(None, alias="activeQAStats")
    last_qa_state: State | None = Field(None, alias="lastQAState")
    last_qa_started: Timestamp | None = Field(None, alias="lastQAStarted")
    page_count: int
    file_page_count: int
    error_page_count: int


class CrawlFull(CrawlOut):
    resources: list[FileOut] = []
    collections: list[dict[str, Any]] = []


async def crawls_out(platform: Platform, items: Sequence[Item]) -> list[CrawlOut]:
    users = await platform.users.by_id(item.user_id for item in items)
    shown = [CrawlOut.model_validate(item) for item in items]
    for out in shown:
        out.user_name = users[out.user_id].name if out.user_id in users else None
    return shown
