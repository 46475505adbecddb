"""Keeps the access that was passed on, as keys and invitations, within that of its maker."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.profiles.browsers import ProfileBrowsers
from crawlyard.actions.roles import Roles
from crawlyard.domain.orgs.api_keys import ApiKeyStore
from crawlyard.domain.orgs.invites import InviteStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import Forbidden


@dataclass
class Delegation:
    _api_keys: ApiKeyStore
    _invites: InviteStore
    _orgs: OrgStore
    _profile_browsers: ProfileBrowsers
    _roles: Roles

    async def lock_as_owner(self, actor: Actor) -> None:
        """Begins a transaction that passes access on, which must not race the actor's removal."""
        await self._orgs.lock(actor.org_id)
        if (await self._roles.role_in(actor.org_id, actor.user_id) or 0) < Role.OWNER:
            raise Forbidden("not_allowed", "You are no longer an owner of this organisation.")

    async def limit_what_was_made(
        self, org_id: UUID, maker_id: UUID, role: Role | None
    ) -> dict[str, int]:
        """Lowers to `role`, or with None ends, the keys and invitations that stem from one maker.

        Call it in a transaction that has locked the organisation. It returns how many `keys` and
        `invitations` it changed, leaving out a count of none.
        """
        key_ids = await self._api_keys.descended_from(org_id, maker_id)
        makers = {maker_id, *key_ids}
        changed = {
            "keys": await self._api_keys.limit(org_id, key_ids, role),
            "invitations": await self._invites.limit(org_id, makers, role),
        }
        if role is None or role < Role.CRAWLER:
            await self._profile_browsers.end_those_opened_by(org_id, makers)
        return {name: count for name, count in changed.items() if count}
