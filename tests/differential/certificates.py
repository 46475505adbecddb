"""Makes the certificates of a case, down to the faults that trustme would not allow."""

import ssl
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from tempfile import NamedTemporaryFile
from uuid import uuid4

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from tests.differential.cases import response


@dataclass
class Issued:
    certificate: x509.Certificate
    key: object

    @property
    def common_name(self):
        return next(iter(self.certificate.subject)).value

    @property
    def der(self):
        return self.certificate.public_bytes(Encoding.DER)

    @property
    def pem(self):
        return self.certificate.public_bytes(Encoding.PEM)

    @property
    def key_pem(self):
        unlocked = serialization.NoEncryption()
        return self.key.private_bytes(Encoding.PEM, serialization.PrivateFormat.PKCS8, unlocked)


class Certificates:
    """Issues certificates for `host` under the tests' authority, and publishes issuers."""

    def __init__(self, authority, host, repository):
        self.host = host
        self.root = Issued(
            x509.load_pem_x509_certificate(authority.cert_pem.bytes()),
            serialization.load_pem_private_key(authority.private_key_pem.bytes(), None),
        )
        self._repository = repository

    def authority(self, issuer=None, common_name=None, **options):
        common_name = common_name or f"Authority {uuid4()}"
        return self._issue(common_name, issuer, (), is_authority=True, **options)

    def leaf(self, issuer=None, names=None, common_name="A site", **options):
        names = [self.host] if names is None else names
        return self._issue(common_name, issuer, names, is_authority=False, **options)

    def publish(self, content, content_type=b"application/pkix-cert"):
        return self.publish_answer(response(content, content_type=content_type))

    def publish_answer(self, answer):
        """Serves an answer, and returns its URL."""
        path = f"/{uuid4()}"
        self._repository.answers[path] = answer
        return f"http://issuers.localhost:{self._repository.port}{path}"

    def _issue(
        self,
        common_name,
        issuer,
        names,
        *,
        is_authority,
        issuer_urls=(),
        days=(-1, 30),
        key=None,
        self_signed=False,
    ):
        key = key or ec.generate_private_key(ec.SECP256R1())
        subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
        issuer = issuer or self.root
        builder = x509.CertificateBuilder(
            subject if self_signed else issuer.certificate.subject,
            subject,
            key.public_key(),
            x509.random_serial_number(),
            *(datetime.now(UTC) + timedelta(days=it) for it in days),
        ).add_extension(x509.BasicConstraints(is_authority, None), critical=True)
        if names:
            listed = x509.SubjectAlternativeName([_general_name(it) for it in names])
            builder = builder.add_extension(listed, critical=False)
        if issuer_urls:
            method = x509.AuthorityInformationAccessOID.CA_ISSUERS
            places = map(x509.UniformResourceIdentifier, issuer_urls)
            access = x509.AuthorityInformationAccess(
                [x509.AccessDescription(method, it) for it in places]
            )
            builder = builder.add_extension(access, critical=False)
        return Issued(builder.sign(key if self_signed else issuer.key, hashes.SHA256()), key)


def presenting(leaf, *others, ciphers=None, version=None):
    """A server's context, which sends exactly these certificates."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_ciphers(f"{ciphers or 'DEFAULT'}:@SECLEVEL=0")
    if ciphers or version:
        context.minimum_version = context.maximum_version = version or ssl.TLSVersion.TLSv1_2
    with NamedTemporaryFile(buffering=0) as file:
        file.write(b"".join([leaf.key_pem, leaf.pem, *(it.pem for it in others)]))
        context.load_cert_chain(file.name)
    return context


def _general_name(name):
    try:
        return x509.IPAddress(ip_address(name))
    except ValueError:
        return x509.DNSName(name)
