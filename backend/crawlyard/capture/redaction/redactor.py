"""Decides what an archive may show of each request, given how the crawl is logged in."""

import base64
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from crawlyard.capture.redaction.bodies import BodyRedactor
from crawlyard.capture.redaction.known import KnownSecrets
from crawlyard.capture.redaction.signs import names_a_secret
from crawlyard.capture.redaction.text import TextRedactor
from crawlyard.protocol.extra_headers import ExtraHeaders
from crawlyard.protocol.sessions import Login

REDACTED = "[redacted]"

# A token can travel under any name, so these say which headers are shown, and not which are hidden.
_SET_BY_THE_BROWSER = (
    "accept-encoding",
    "access-control-request-headers",
    "access-control-request-method",
    "connection",
    "content-length",
    "host",
    "origin",
    "priority",
    "upgrade-insecure-requests",
    "user-agent",
)
_ORDINARY = (
    "accept",
    "accept-language",
    "cache-control",
    "content-encoding",
    "pragma",
    "referer",
    "x-requested-with",
)
_INPUT = re.compile(r'<input(?: [^\s=<>]++="[^"]*+")*+>')
_UNSEEN = re.compile(r' type="(hidden|password)"', re.I)
_VALUE = re.compile(r' value="[^"]*"')


class Redactor:
    """Hides almost nothing, for a crawl that is not logged in and so sends only what any visitor is
    given.
    """

    def learn(self, sent: Iterable[tuple[str, str]], set_cookies: Iterable[str]) -> None:
        """Notes the secrets in an exchange's headers, before anything of it is archived."""

    def request_header(self, name: str, value: str) -> str:
        return REDACTED if self.hides_response_header(name) else value

    def hides_response_header(self, name: str) -> bool:
        return name.lower() == "authorization"

    def body(self, content_type: str, body: bytes) -> bytes:
        return body

    def markup(self, markup: str) -> str:
        """Hides the secrets in a page's markup as the browser writes it after its scripts."""
        return markup


class LoginRedactor(Redactor):
    """Hides the secrets of a crawl with a profile, basic auth, or a caller's own headers."""

    def __init__(
        self, profile: Login, basic_logins: Iterable[str], extra_headers: Mapping[str, str]
    ) -> None:
        self._known = known = KnownSecrets()
        self._bodies = BodyRedactor(TextRedactor(known))
        self._secret_headers = {"authorization", "cookie", "set-cookie"}
        for cookie in profile.cookies:
            known.add(cookie.name, cookie.value)
        for stored in profile.local_storage.values():
            for name, value in stored.items():
                known.add(name, value)
        for login in basic_logins:
            for name, it in _values_in_login(login):
                known.add(name, it)
        for header, value in extra_headers.items():
            self._secret_headers.add(header.lower())
            for name, it in _values_in(header, value):
                known.add(name, it)

    def learn(self, sent: Iterable[tuple[str, str]], set_cookies: Iterable[str]) -> None:
        received = [("cookie", it.partition(";")[0]) for it in set_cookies]
        for header, value in [*sent, *received]:
            if names_a_secret(header):
                for name, it in _values_in(header, value):
                    self._known.learn(name, it)

    def request_header(self, name: str, value: str) -> str:
        name = name.lower()
        if name in self._secret_headers:
            return REDACTED
        if name in _SET_BY_THE_BROWSER or name.startswith(("sec-fetch-", "sec-ch-")):
            return value
        if name == "content-type":  # Its boundary looks random, and is needed to read the body.
            return self._known.hide_in(value)
        return self._bodies.redact_header(value) if name in _ORDINARY else REDACTED

    def hides_response_header(self, name: str) -> bool:
        return name.lower() in self._secret_headers

    def body(self, content_type: str, body: bytes) -> bytes:
        return self._bodies.redact(content_type, body)

    def markup(self, markup: str) -> str:
        """Empties a form's unseen fields, where a script that sent it leaves what it has sent."""
        return _INPUT.sub(
            lambda it: _VALUE.sub("", it[0]) if _UNSEEN.search(it[0]) else it[0], markup
        )


def redactor_for(
    profile: Login | None, basic_logins: Mapping[str, str], extra: ExtraHeaders | None
) -> Redactor:
    headers = extra.credentials if extra else {}
    if profile is None and not basic_logins and not headers:
        return Redactor()
    return LoginRedactor(profile or Login(), basic_logins.values(), headers)


def _values_in(header: str, value: str) -> list[tuple[str, str]]:
    """Each of a header's values that a script may also send elsewhere, with its name."""
    if header.lower() == "cookie":
        pairs = (it.strip().partition("=") for it in value.split(";"))
        return [(name, it if equals else name) for name, equals, it in pairs]
    scheme, _, credential = value.rpartition(" ")
    found = [(header, value), (header, credential)]
    if scheme.lower() == "basic":
        with suppress(ValueError):
            found += _values_in_login(base64.b64decode(credential).decode())
    return found


def _values_in_login(login: str) -> list[tuple[str, str]]:
    user, _, password = login.partition(":")
    # Some services take a key as the user's name, with no password.
    return [("password", password or user), ("password", login)]
