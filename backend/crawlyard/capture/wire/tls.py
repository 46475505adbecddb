"""Makes TLS contexts that reach the sites that a browser reaches, and trust no more than it."""

import ssl
from functools import lru_cache
from typing import NamedTuple

from crawlyard.egress.connector import new_context

# Python's own choice, and then the older ones that Chromium still offers.
_CIPHERS = (
    "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:DHE+AES:AES128-GCM-SHA256:AES256-GCM-SHA384:"
    "AES128-SHA:AES256-SHA:!aNULL:!eNULL:!aDSS:!PSK:!AESCCM"
)
_OP_LEGACY_SERVER_CONNECT = 4  # `ssl` names it from Python 3.12 on.
_HOSTNAME_MISMATCH = 62


class TlsChoice(NamedTuple):
    """How to shake hands with one site."""

    verifies: bool = True
    issuers: tuple[bytes, ...] = ()
    """Intermediates that the site does not send, in DER. None of them may be self-issued."""
    offers_http2: bool = False
    offers_dhe: bool = True
    has_odd_name: bool = False
    """OpenSSL lets no wildcard stand for a name with an underscore, but browsers do."""


@lru_cache(maxsize=64)
def site_context(choice: TlsChoice, extra_certificates: str | None) -> ssl.SSLContext:
    if choice.verifies:
        context = new_context(extra_certificates)
        # OpenSSL keeps intermediates with its anchors. Without partial chains, a chain must still
        # lead through them to a self-signed certificate.
        anchors = ssl.VERIFY_DEFAULT if choice.issuers else ssl.VERIFY_X509_PARTIAL_CHAIN
        context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | anchors
        if choice.issuers:
            context.load_verify_locations(cadata=b"".join(choice.issuers))
        if choice.has_odd_name:
            context.check_hostname, context.sslobject_class = False, _NameChecking
    else:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    # Level 1 allows the 1024-bit keys that Chromium allows, and no signature with SHA-1 or MD5.
    context.set_ciphers(f"{_CIPHERS}{'' if choice.offers_dhe else ':!DHE'}:@SECLEVEL=1")
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.options |= _OP_LEGACY_SERVER_CONNECT
    context.set_alpn_protocols(["h2", "http/1.1"] if choice.offers_http2 else ["http/1.1"])
    return context


class _NameChecking(ssl.SSLObject):
    def do_handshake(self) -> None:
        super().do_handshake()
        host = (self.server_hostname or "").lower()
        parent = host.partition(".")[2]
        matching = {host, f"*.{parent}"} if "." in parent else {host}
        names = (self.getpeercert() or {}).get("subjectAltName", ())
        if not any(it[0] == "DNS" and str(it[1]).lower() in matching for it in names):
            error = ssl.SSLCertVerificationError()
            error.verify_code = _HOSTNAME_MISMATCH
            error.verify_message = f"Hostname mismatch, certificate is not valid for {host!r}."
            raise error
