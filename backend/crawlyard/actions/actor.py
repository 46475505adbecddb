"""Says who is acting in an organisation, so that a use case can judge any kind of caller."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org
from crawlyard.errors import Forbidden

_REFUSALS = {
    Role.CRAWLER: "User does not have permission to modify crawls",
    Role.OWNER: "User does not have permission to perform this action",
    Role.SUPERUSER: "Not Allowed",
}


@dataclass(frozen=True)
class Actor:
    """A user or an API key, in one organisation."""

    org: Org
    role: Role
    user_id: UUID
    """The user's id, or the key's."""
    name: str
    email: str
    """For an API key, its name again."""
    request_id: str | None = None

    @property
    def org_id(self) -> UUID:
        return self.org.id

    @property
    def may_delete_only(self) -> UUID | None:
        """The user whose crawls this actor may destroy. None means anyone's."""
        return None if self.role >= Role.OWNER else self.user_id

    def require(self, needed: Role) -> None:
        if self.role < needed:
            raise refusal_for(needed)

    def refuse_if_read_only(self) -> None:
        """Guards a use case that deletes content or shows the public something new.

        A read-only organisation may still take access away. Use cases that store more are
        refused where they check the quotas, by `Org.refusal_to_write`.
        """
        if self.org.read_only:
            raise self.org.read_only_refusal()


def refusal_for(needed: Role) -> Forbidden:
    return Forbidden(_REFUSALS[needed], f"This needs the {needed.name.lower()} role.")
