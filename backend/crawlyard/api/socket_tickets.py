"""Tickets that open one WebSocket, and that last only as long as their holder's access."""

from uuid import UUID

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from crawlyard.actions.accounts.log_in import invalid_token
from crawlyard.actions.platform import Platform
from crawlyard.api.access import recheck
from crawlyard.domain.orgs.members import Role


def issue_ticket(platform: Platform, subject: str, token: str) -> str:
    """The caller's token, encrypted so that it is good for this subject alone."""
    return _cipher(platform).encrypt(token.encode(), [subject.encode()]).hex()


async def check_ticket(
    platform: Platform, ticket: str, subject: str, org_id: UUID, needed: Role
) -> None:
    """Raises one of `ACCESS_ENDED` unless the ticket is for this subject and still holds."""
    try:
        token = _cipher(platform).decrypt(bytes.fromhex(ticket), [subject.encode()])
    except (InvalidTag, ValueError):
        raise invalid_token() from None
    await recheck(platform, token.decode(), org_id, needed)


def _cipher(platform: Platform) -> AESSIV:
    """It gives the same ticket each time, so a client that polls sees no new address."""
    return AESSIV(platform.keys.derive("socket-tickets"))
