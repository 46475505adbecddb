"""Creates, lists and renames organisations, and makes them read-only."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import EllipsisType
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.roles import Caller, Roles, require_superuser
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.domain.orgs.members import MemberStore, Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.quotas import QuotaChange
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.protocol.naming import choose_slug
from crawlyard.storage.records import Listing, Window


@dataclass(frozen=True)
class Member:
    id: UUID
    role: Role
    name: str
    email: str


@dataclass(frozen=True)
class OrgView:
    """An organisation, less what the caller's role may not see."""

    org: Org
    members: list[Member]


@dataclass
class OrgService:
    _members: MemberStore
    _orgs: OrgStore
    _users: UserStore
    _audit: AuditLog
    _roles: Roles

    async def create(
        self,
        user: User,
        name: str,
        slug: str | None = None,
        quotas: QuotaChange | None = None,
        request_id: str | None = None,
    ) -> Org:
        require_superuser(user)
        org = Org(name=name, slug=choose_slug(name, slug))
        actor = Actor(org, Role.SUPERUSER, user.id, user.name, user.email, request_id)

        async def write() -> None:
            await self._orgs.add(org)
            if quotas:
                await self._orgs.change_quotas(org.id, quotas)

        await self._audit.change(actor, "create_org", write)
        return org

    async def get(self, actor: Actor) -> OrgView:
        [view] = await self._views([(actor.org, actor.role)])
        return view

    async def page(self, caller: Caller, window: Window, search: str = "") -> Listing[OrgView]:
        found = await self._roles.orgs_of(caller, window, search)
        return Listing(await self._views(found.entries), found.total)

    async def slugs_of_all_orgs(self, user: User) -> dict[UUID, str]:
        require_superuser(user)
        return await self._orgs.slugs_of_all_orgs()

    async def rename(self, actor: Actor, name: str, slug: str | None) -> None:
        """Renames the organisation.

        Public links hold the slug, so it stays unless another is given. A blank follows the name.
        """
        actor.require(Role.OWNER)
        chosen = actor.org.slug if slug is None else choose_slug(name, slug)

        async def write() -> None:
            await self._orgs.rename(actor.org_id, name, chosen)

        await self._audit.change(actor, "rename_org", write, name=name, slug=slug)

    async def set_read_only(
        self, actor: Actor, read_only: bool, reason: str | EllipsisType | None = ...
    ) -> None:
        """Makes the organisation read-only or lifts that. A reason that is left out stays."""
        actor.require(Role.SUPERUSER)
        given = None if reason is ... else reason
        kept = actor.org.read_only_reason if reason is ... else reason

        async def write() -> None:
            await self._orgs.update(
                actor.org_id, read_only=read_only, read_only_reason=kept if read_only else ""
            )

        await self._audit.change(
            actor, "set_read_only", write, readOnly=read_only, readOnlyReason=given
        )

    async def _views(self, orgs: Sequence[tuple[Org, Role]]) -> list[OrgView]:
        owned = [org.id for org, role in orgs if role >= Role.OWNER]
        roles = await self._members.roles_in(owned)
        users = await self._users.by_id(user for members in roles.values() for user in members)

        def members_of(org: Org) -> list[Member]:
            return [
                Member(it, role, users[it].name, users[it].email)
                for it, role in roles.get(org.id, {}).items()
                if it in users
            ]

        return [OrgView(_as_seen_by(role, org), members_of(org)) for org, role in orgs]


def _as_seen_by(role: Role, org: Org) -> Org:
    if role < Role.OWNER:  # A webhook's URL is often all that it takes to post to its receiver.
        org = org.model_copy(update={"webhook_urls": {}, "webhook_logins": {}})
    if role < Role.CRAWLER:
        time = org.time.model_copy(update={"usage": {}, "crawl_exec_seconds": {}})
        org = org.model_copy(update={"time": time})
    return org
