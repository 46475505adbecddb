"""Makes the clients trust the system's certificates, and those in CA_BUNDLE."""

import ssl
from pathlib import Path

import aiohttp

from crawlyard.egress.connector import trusting


def tls_context(ca_bundle: Path | None) -> ssl.SSLContext:
    return trusting(ca_bundle.read_text() if ca_bundle else None)


def trusting_connector(ca_bundle: Path | None) -> aiohttp.TCPConnector:
    """A connector for servers that the operator named.

    What a user names needs `guarded_connector`.
    """
    return aiohttp.TCPConnector(limit=0, ssl=tls_context(ca_bundle) if ca_bundle else True)


def certificate_problem(error: BaseException) -> str | None:
    """Words to follow a server's name, if its certificate is why a connection failed."""
    cause = getattr(error, "certificate_error", error)
    if not isinstance(cause, ssl.SSLCertVerificationError):
        return None
    return (
        f"has a certificate that is not trusted ({cause.verify_message.rstrip('.')}). "
        "A private authority belongs in CRAWLYARD_CA_BUNDLE"
    )
