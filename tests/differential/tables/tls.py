"""Certificates, their names, and the ways in which a handshake may go."""

from tests.differential.cases import Case, response
from tests.differential.certificates import presenting

CASES = [
    Case("an ordinary certificate", response(), tls=lambda it: presenting(it.leaf())),
    Case("expired", response(), tls=lambda it: presenting(it.leaf(days=(-9, -2))), text=None),
]
