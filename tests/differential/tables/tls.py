"""Certificates, their names, and the ways in which a handshake may go."""

import ssl

from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from tests.differential.cases import CLOSE, HTML, PAGE, Case, head, response
from tests.differential.certificates import presenting
from tests.differential.gnutls import GnuTls

SETTING = "config.skipTlsVerification"


def opens(name, tls, answers=None, **options):
    return Case(name, answers or response(), tls=tls, **options)


def refused(name, tls, refusal=SETTING, **options):
    return Case(name, response(), None, tls=tls, refusal=refusal, **options)


def plain(it):
    return presenting(it.leaf())


def named(*names):
    return lambda it: presenting(it.leaf(names=names))


def rsa_leaf(it, bits=2048):
    return it.leaf(key=rsa.generate_private_key(65537, bits))


def only(ciphers):
    return lambda it: presenting(rsa_leaf(it), ciphers=ciphers)


def missing_issuer(publish=lambda it, issuer: [it.publish(issuer.der)], **options):
    """The server sends only its leaf, and `publish` gives the URLs of its issuer."""

    def tls(it):
        issuer = it.authority()
        return presenting(it.leaf(issuer, issuer_urls=publish(it, issuer), **options))

    return tls


def as_pkcs7(it, issuer):
    bundle = [it.root.certificate, it.authority().certificate, issuer.certificate]
    return [it.publish(pkcs7.serialize_certificates(bundle, Encoding.DER))]


def behind_redirect(it, issuer):
    location = b"Location: " + it.publish(issuer.der).encode()
    return [it.publish_answer(response(b"", location, status=b"HTTP/1.1 301 Moved"))]


def two_issuers(sent):
    """A chain with two intermediates, of which `sent` chooses from lower, upper and root."""

    def tls(it):
        upper = it.authority(issuer_urls=[it.publish(it.root.der)])
        lower = it.authority(upper, issuer_urls=[it.publish(upper.der)])
        leaf = it.leaf(lower, issuer_urls=[it.publish(lower.der)])
        return presenting(leaf, *sent(lower, upper, it.root))

    return tls


def expired_issuer(it):
    issuer = it.authority()
    old = it.authority(common_name=issuer.common_name, key=issuer.key, days=(-9, -2))
    return presenting(it.leaf(issuer, issuer_urls=[it.publish(issuer.der)]), old)


def unknown_root(it):
    root = it.authority(self_signed=True)
    issuer = it.authority(root, issuer_urls=[it.publish(root.der)])
    return presenting(it.leaf(issuer, issuer_urls=[it.publish(issuer.der)]))


def disguised_root(it):
    """Its issuer's name differs from its own only in ways that OpenSSL ignores."""
    twin = it.authority(common_name="an  unknown ROOT", self_signed=True)
    root = it.authority(twin, common_name="An unknown root", key=twin.key)
    return presenting(it.leaf(root, issuer_urls=[it.publish(root.der)]))


def issued_by_a_leaf(it):
    issuer = it.leaf(names=["other.test"], common_name="Another site")
    return presenting(it.leaf(issuer, issuer_urls=[it.publish(issuer.der)]))


def weak_dhe_first(it):
    return GnuTls(rsa_leaf(it), "-KX-ALL:+DHE-RSA:+RSA:%SERVER_PRECEDENCE", dh_bits=768)


def asking_for_a_certificate(it):
    context = plain(it)
    context.verify_mode = ssl.CERT_OPTIONAL
    return context


CASES = [
    opens("an ordinary certificate", plain),
    opens("a missing issuer", missing_issuer()),
    opens("a missing issuer in pem", missing_issuer(lambda it, issuer: [it.publish(issuer.pem)])),
    opens("a missing issuer in pkcs7", missing_issuer(as_pkcs7)),
    opens("a missing issuer behind a redirect", missing_issuer(behind_redirect)),
    opens(
        "a missing issuer at its last url",
        missing_issuer(lambda it, issuer: ["ldap:///x", it.publish(b"?"), it.publish(issuer.der)]),
    ),
    opens("two missing issuers", two_issuers(lambda lower, upper, root: [])),
    opens("a missing upper issuer", two_issuers(lambda lower, upper, root: [lower])),
    opens("a missing lower issuer", two_issuers(lambda lower, upper, root: [upper, root])),
    opens("a chain out of order", two_issuers(lambda lower, upper, root: [root, upper, lower])),
    opens("a surplus chain", lambda it: presenting(it.leaf(), it.authority(self_signed=True))),
    opens("an expired copy of the issuer", expired_issuer),
    refused("a missing issuer without a url", missing_issuer(lambda *_: [])),
    refused("a missing issuer and another name", missing_issuer(names=["b.test"]), "mismatch"),
    refused("a missing issuer and expired", missing_issuer(days=(-9, -2)), "has expired"),
    refused("an unknown root at the issuer's url", unknown_root),
    refused("a disguised root at the issuer's url", disguised_root),
    refused("a leaf at the issuer's url", issued_by_a_leaf),
    refused("expired", lambda it: presenting(it.leaf(days=(-9, -2))), "has expired"),
    refused("not yet valid", lambda it: presenting(it.leaf(days=(2, 9)))),
    refused("self-signed", lambda it: presenting(it.leaf(self_signed=True)), "self-signed"),
    refused("another name", named("b.test")),
    opens("a wildcard", named("*.w.localhost"), host="a.w.localhost"),
    refused("a wildcard for two labels", named("*.w.localhost"), host="a.b.w.localhost"),
    opens("a name in capitals", named("UPPER.W.LOCALHOST"), host="upper.w.localhost"),
    opens("an address", plain, host="127.0.0.1"),
    opens("a trailing dot", named("dot.w.localhost"), host="dot.w.localhost."),
    opens("an international name", plain, host="xn--strae-oqa.w.localhost"),
    opens(
        "an international name and a wildcard", named("*.w.localhost"), host="xn--p1ai.w.localhost"
    ),
    opens("a name that ends in a hyphen", named("*.w.localhost"), host="blog-.w.localhost"),
    opens("an underscore", plain, host="a_b.w.localhost"),
    opens("an underscore and a wildcard", named("*.w.localhost"), host="c_d.w.localhost"),
    refused("an underscore and another name", named("*.b.test"), host="e_f.w.localhost"),
    refused(
        "an underscore and self-signed",
        lambda it: presenting(it.leaf(self_signed=True)),
        host="g_h.w.localhost",
    ),
    opens("rsa key exchange", only("AES128-GCM-SHA256:AES256-SHA")),
    opens("rsa key exchange and cbc", only("AES128-SHA")),
    opens("ecdhe and cbc", only("ECDHE-RSA-AES128-SHA")),
    opens("weak dhe before another cipher", weak_dhe_first),
    opens("a short key", lambda it: presenting(rsa_leaf(it, 1024))),
    opens("no secure renegotiation", lambda it: GnuTls(it.leaf(), "%DISABLE_SAFE_RENEGOTIATION")),
    opens("a warning about the name", lambda it: GnuTls(it.leaf(), warns_of_name=True)),
    opens("an optional client certificate", asking_for_a_certificate),
    opens("no close_notify", plain, [head(b"HTTP/1.1 200 OK", HTML) + PAGE, CLOSE]),
    opens("bytes past the length", plain, response() + b"\n<!-- cached -->"),
    refused("no cipher in common", only("ECDHE-RSA-NULL-SHA"), "TLS handshake failed"),
]
