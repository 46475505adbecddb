"""Shows crawlers their organisation's profiles, but never the logins in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.actor_names import ActorNames
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.profiles.store import Profile, ProfileStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.domain.workflows.workflow import Workflow
from crawlyard.storage.records import Listing, Window


@dataclass(frozen=True)
class ProfileView:
    profile: Profile
    created_by_name: str
    modified_by_name: str


@dataclass
class ProfileReader:
    _profiles: ProfileStore
    _workflows: WorkflowStore
    _actor_names: ActorNames

    async def get(self, actor: Actor, profile_id: UUID) -> tuple[ProfileView, list[Workflow]]:
        """Finds a profile, and the workflows that use it."""
        actor.require(Role.CRAWLER)
        [view] = await self._views([await self._profiles.get(actor.org_id, profile_id)])
        return view, await self._workflows.with_profile(actor.org_id, profile_id)

    async def page(
        self, actor: Actor, window: Window, created_by: UUID | None = None
    ) -> Listing[ProfileView]:
        actor.require(Role.CRAWLER)
        found = await self._profiles.page(actor.org_id, created_by, window)
        return Listing(await self._views(found.entries), found.total)

    async def tag_counts(self, actor: Actor) -> dict[str, int]:
        actor.require(Role.CRAWLER)
        return await self._profiles.tag_counts(actor.org_id)

    async def _views(self, profiles: Sequence[Profile]) -> list[ProfileView]:
        people = [user for it in profiles for user in (it.created_by, it.modified_by)]
        names = await self._actor_names.actors(people)
        return [
            ProfileView(it, names[it.created_by].name, names[it.modified_by].name)
            for it in profiles
        ]
