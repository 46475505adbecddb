"""Tickets that open one WebSocket, and that last only as long as their holder's access."""

from uuid import UUID

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.accounts.logins import invalid_token
from crawlyard.domain.orgs.members import Role
from crawlyard.keys import Keys


def issue_ticket(keys: Keys, subject: str, token: str) -> str:
    """The caller's token, encrypted so that it is good for this subject alone."""
    return _cipher(keys).encrypt(token.encode(), [subject.encode()]).hex()


async def check_ticket(
    keys: Keys,
    authentication: Authentication,
    ticket: str,
    subject: str,
    org_id: UUID,
    needed: Role,
) -> None:
    """Raises one of `ACCESS_ENDED` unless the ticket is for this subject and still holds."""
    try:
        token = _cipher(keys).decrypt(bytes.fromhex(ticket), [subject.encode()])
    except (InvalidTag, ValueError):
        raise invalid_token() from None
    await authentication.recheck(token.decode(), org_id, needed)


def _cipher(keys: Keys) -> AESSIV:
    """It gives the same ticket each time, so a client that polls sees no new address."""
    return AESSIV(keys.derive("socket-tickets"))
