"""Names the users and API keys whose ids stand in `userid` and similar fields."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from crawlyard.domain.accounts.users import UserStore
from crawlyard.domain.orgs.api_keys import ApiKeyStore


@dataclass(frozen=True)
class ActorName:
    name: str
    email: str
    """For an API key, its name again."""


@dataclass
class ActorNames:
    _api_keys: ApiKeyStore
    _users: UserStore

    async def actors(self, ids: Iterable[UUID]) -> dict[UUID, ActorName]:
        """Looks up the present name of each id, so that a new name shows everywhere at once."""
        wanted = set(ids)
        found = {it: ActorName(*names) for it, names in (await self._users.names(wanted)).items()}
        if rest := wanted - found.keys():
            labels = await self._api_keys.labels_in_all_orgs(rest)
            found |= {it: ActorName(*[labels.get(it, "(deleted user)")] * 2) for it in rest}
        return found
