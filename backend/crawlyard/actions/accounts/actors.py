"""Names for the ids that stand in `userid` and its kin: users', or API keys'."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.platform import Platform


@dataclass(frozen=True)
class Actor:
    name: str
    email: str
    """For an API key, its name again."""


async def actors(platform: Platform, ids: Iterable[UUID]) -> dict[UUID, Actor]:
    """Looked up at each read, so that a new name shows everywhere at once."""
    wanted = set(ids)
    found = {it: Actor(*names) for it, names in (await platform.users.names(wanted)).items()}
    if rest := wanted - found.keys():
        labels = await platform.api_keys.labels_in_all_orgs(rest)
        found |= {it: Actor(*[labels.get(it, "(deleted user)")] * 2) for it in rest}
    return found
