"""Organisations on the wire."""

from collections.abc import Sequence
from typing import Any, get_args
from uuid import UUID

from crawlyard.domain.accounts.users import UserStore
from crawlyard.domain.orgs.members import MemberStore, Role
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


async def orgs_out(
    member_store: MemberStore, user_store: UserStore, orgs: Sequence[tuple[Org, Role]]
) -> list[OrgOut]:
    """Each organisation as the role beside it may see it."""
    members = await member_store.roles_in([org.id for org, role in orgs if role >= Role.OWNER])
    users = await user_store.by_id(user for roles in members.values() for user in roles)

    def shown(org: Org, role: Role) -> OrgOut:
        fields = {**dict(org), **dict(org.time), **quota_flags(org)}
        # A webhook's URL is often all that it takes to post to its receiver.
        urls = org.webhook_urls if role >= Role.OWNER else {}
        fields["webhook_urls"] = {event: urls.get(event) for event in get_args(Event)}
        fields["users"] = {
            it: MemberOut(role=their_role, name=users[it].name, email=users[it].email)
            for it, their_role in members.get(org.id, {}).items()
            if it in users
        }
        if role < Role.CRAWLER:
            fields |= {"usage": {}, "crawl_exec_seconds": {}}
        return OrgOut(**fields)

    return [shown(org, role) for org, role in orgs]
