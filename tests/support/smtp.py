"""aiosmtpd, which insists on TLS and a login, and refuses what a test tells it to."""

import email
import email.policy
import ssl
from contextlib import contextmanager

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

LOGIN = "me:p%40ss-word"


class _Inbox:
    def __init__(self, refusal):
        self.received = []
        self._refusal = refusal

    async def handle_DATA(self, _server, session, envelope):  # noqa: N802
        letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
        letter.greeting, letter.raw = session.host_name, envelope.content.decode()
        if refusal := self._refusal(letter):
            return refusal
        self.received.append(letter)
        return "250 OK"

    async def handle_QUIT(self, *_):  # noqa: N802
        """A letter that was taken must not be sent again for this."""
        return "421 Going down"


@contextmanager
def smtp_server(port, authority, scheme="smtp", refusal=lambda _letter: None):
    """Gives the list of letters that it has taken."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    encryption = {
        "smtp": {"tls_context": tls, "require_starttls": True},
        "smtps": {"ssl_context": tls, "auth_require_tls": False},  # It counts only STARTTLS.
    }
    server = Controller(
        inbox := _Inbox(refusal),
        hostname="127.0.0.1",
        port=port,
        ready_timeout=60,
        server_hostname="mail.test",
        auth_required=True,
        authenticator=lambda *args: AuthResult(success=tuple(args[-1]) == (b"me", b"p@ss-word")),
        **encryption[scheme],
    )
    server.start()
    try:
        yield inbox.received
    finally:
        server.stop()
