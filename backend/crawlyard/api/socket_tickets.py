"""Tickets that open one WebSocket, and that last only as long as their holder's access."""

from uuid import UUID

from cryptography.fernet import InvalidToken

from crawlyard.actions.accounts.log_in import invalid_token
from crawlyard.actions.platform import Platform
from crawlyard.api.access import recheck
from crawlyard.domain.orgs.members import Role


def issue_ticket(platform: Platform, subject: str, token: str) -> str:
    """The caller's token is encrypted inside, so the ticket is good for its subject alone."""
    return platform.keys.encrypt(f"socket {subject} {token}")


async def check_ticket(
    platform: Platform, ticket: str, subject: str, org_id: UUID, needed: Role
) -> None:
    """Raises one of `ACCESS_ENDED` unless the ticket is for this subject and still holds."""
    try:
        opens, _, token = platform.keys.decrypt(ticket).rpartition(" ")
    except (InvalidToken, ValueError):
        raise invalid_token() from None
    if opens != f"socket {subject}":
        raise invalid_token()
    await recheck(platform, token, org_id, needed)
