"""Finds the intermediate certificates that a site does not send, at its `caIssuers` URLs."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID

from crawlyard.clock import now

MAX_FETCHES = 6
MAX_ISSUERS = 8

_FORMATS: tuple[Callable[[bytes], list[x509.Certificate]], ...] = (
    lambda data: [x509.load_der_x509_certificate(data)],
    x509.load_pem_x509_certificates,
    pkcs7.load_der_pkcs7_certificates,
    pkcs7.load_pem_pkcs7_certificates,
)


async def missing_issuers(
    sent: Sequence[bytes], download: Callable[[str], Awaitable[bytes]]
) -> AsyncIterator[bytes]:
    """Yields certificates that may complete the chain `sent`, from the leaf upwards, in DER.

    Each is fetched only when it is asked for. None can serve as a trust anchor.
    """
    chain = _certificates_in(sent[0]) if sent else []
    # Above a certificate that it was given, OpenSSL no longer looks among those that were sent.
    offered = [it for data in sent[1:] for it in _certificates_in(data)]
    fetched: set[str] = set()
    for certificate in chain:  # It grows meanwhile.
        urls = [it for it in _issuer_urls(certificate) if it not in fetched]
        while True:
            for issuer in offered:
                is_new = issuer not in chain and len(chain) <= MAX_ISSUERS
                if is_new and _is_named_by(certificate, issuer):
                    chain.append(issuer)
                    yield issuer.public_bytes(Encoding.DER)
            if not urls or len(fetched) == MAX_FETCHES:
                break
            fetched.add(urls[0])
            offered += _certificates_in(await download(urls.pop(0)))


def has_expired(sent: Sequence[bytes]) -> bool:
    """Whether a chain's leaf has expired, which no issuer can mend."""
    return any(it.not_valid_after_utc < now() for data in sent[:1] for it in _certificates_in(data))


def _certificates_in(data: bytes) -> list[x509.Certificate]:
    """The certificates that are not self-issued: OpenSSL would take those for anchors."""
    for load in _FORMATS:
        # What is malformed raises errors of many unrelated classes.
        with suppress(Exception):
            return [it for it in load(data) if _loosely(it.subject) != _loosely(it.issuer)]
    return []


def _is_named_by(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    return _loosely(issuer.subject) == _loosely(certificate.issuer)


def _loosely(name: x509.Name) -> list[str]:
    """A form that is the same for any two names that OpenSSL takes to be equal.

    It ignores case, spaces, and the way in which a string is encoded.
    """
    return sorted(re.sub(r"[^!-~]", "", str(it.value)).lower() for it in name)


def _issuer_urls(certificate: x509.Certificate) -> list[str]:
    with suppress(Exception):
        access = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess)
        return [
            it.access_location.value
            for it in access.value
            if it.access_method == AuthorityInformationAccessOID.CA_ISSUERS
            and isinstance(it.access_location, x509.UniformResourceIdentifier)
            and it.access_location.value.lower().startswith(("http://", "https://"))
        ]
    return []
