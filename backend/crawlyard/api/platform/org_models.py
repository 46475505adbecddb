"""Shapes organisations as clients read them."""

from typing import Any, get_args
from uuid import UUID

from crawlyard.actions.orgs.service import OrgView
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org, QuotaUpdate
from crawlyard.domain.orgs.quotas import ByMonth, Quotas
from crawlyard.domain.webhooks.store import Event
from crawlyard.protocol.wire import Timestamp, WireModel


class MemberOut(WireModel):
    role: Role
    name: str
    email: str


class QuotaFlags(WireModel):
    storage_quota_reached: bool = False
    exec_minutes_quota_reached: bool = False


class OrgOut(QuotaFlags):
    id: UUID
    name: str
    slug: str
    created: Timestamp
    default: bool
    users: dict[UUID, MemberOut]
    origin: str | None
    read_only: bool
    read_only_reason: str | None
    enable_public_profile: bool
    public_description: str | None
    public_url: str | None
    subscription: None = None
    crawling_defaults: dict[str, Any] | None
    webhook_urls: dict[str, str | None]

    quotas: Quotas
    quota_updates: list[QuotaUpdate]
    pause_on_quota: bool
    bytes_stored: int
    bytes_stored_crawls: int
    bytes_stored_seed_files: int
    bytes_stored_uploads: int
    bytes_stored_thumbnails: int
    bytes_stored_profiles: int
    bytes_stored_jobs: int

    usage: ByMonth
    crawl_exec_seconds: ByMonth
    qa_usage: ByMonth
    qa_crawl_exec_seconds: ByMonth
    monthly_exec_seconds: ByMonth
    extra_exec_seconds: ByMonth
    gifted_exec_seconds: ByMonth
    extra_exec_seconds_available: int
    gifted_exec_seconds_available: int


def quota_flags(org: Org) -> dict[str, Any]:
    return dict(QuotaFlags.model_validate(org))


def org_out(view: OrgView) -> OrgOut:
    org = view.org
    fields = {**dict(org), **dict(org.time), **quota_flags(org)}
    fields["webhook_urls"] = {event: org.webhook_urls.get(event) for event in get_args(Event)}
    return OrgOut(**fields, users={it.id: MemberOut.model_validate(it) for it in view.members})
