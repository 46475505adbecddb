"""Sends mail over SMTP, and says in plain words why a server did not take it."""

import base64
import re
import smtplib
from contextlib import closing, suppress
from email import policy
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

from crawlyard.clients.tls import certificate_problem, tls_context
from crawlyard.settings import Settings

TIMEOUT_SECONDS = 20
_LOGIN_NEEDED = 530
_FULL_DOMAIN = re.compile(
    r"([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+(?!localhost$)[a-z][a-z0-9-]*[a-z0-9]"
)


class MailNotSent(Exception):
    """The mail server did not take a letter. The message says why, for an administrator."""

    def __init__(self, reason: str, *, is_final: bool = False) -> None:
        super().__init__(reason)
        self.is_final = is_final
        """The letter itself was refused, so another attempt is of no use."""


def send_mail(settings: Settings, to: str, subject: str, text: str) -> None:
    """Sends one letter, and blocks.

    It uses TLS whenever it is offered, and never sends a password without.
    """
    if settings.smtp_url is None:
        raise MailNotSent("This controller has no CRAWLYARD_SMTP_URL.")
    message = _message(settings.mail_from, to, subject, text)
    server = urlsplit(settings.smtp_url.get_secret_value())
    host, tls = server.hostname or "", tls_context(settings.ca_bundle)
    try:
        # Any name keeps smtplib from looking this machine up in DNS. The real one is set below.
        smtp = (
            smtplib.SMTP_SSL(host, server.port or 465, "-", timeout=TIMEOUT_SECONDS, context=tls)
            if server.scheme == "smtps"
            else smtplib.SMTP(host, server.port or 587, "-", TIMEOUT_SECONDS)
        )
        with closing(smtp):
            assert smtp.sock is not None
            smtp.local_hostname = ehlo_name(settings.public_url, smtp.sock.getsockname()[0])
            smtp.ehlo_or_helo_if_needed()
            if server.scheme == "smtp" and (server.username or smtp.has_extn("starttls")):
                smtp.starttls(context=tls)
            if server.username:
                _log_in(smtp, unquote(server.username), unquote(server.password or ""))
            _hand_over(smtp, message)
            with suppress(OSError):  # The server has the letter, however it says goodbye.
                smtp.quit()
    except OSError as error:  # smtplib's errors are among these.
        raise _explained(error) from None


def ehlo_name(public_url: str | None, own_address: str) -> str:
    """The name to greet the server with: a full domain, or an address (RFC 5321, 4.1.4).

    The machine's host name is of no use: a container's or a pod's is bare, and in no DNS.
    """
    with suppress(ValueError):
        name = (urlsplit(public_url or "").hostname or "").rstrip(".").encode("idna").decode()
        if _FULL_DOMAIN.fullmatch(name):
            return name
    address = ip_address(own_address.partition("%")[0])
    return f"[IPv6:{address}]" if address.version == 6 else f"[{address}]"


def _message(sender: str, to: str, subject: str, text: str) -> EmailMessage:
    # Eight-bit text would need the server's consent.
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    message["From"], message["To"] = sender, to
    message["Subject"] = " ".join(subject.split())
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=sender.rpartition("@")[2].strip("> "))
    message.set_content(text)
    return message


def _log_in(smtp: smtplib.SMTP, user: str, password: str) -> None:
    if (user + password).isascii():
        smtp.login(user, password)
        return
    # smtplib takes only ASCII, although PLAIN is in UTF-8 (RFC 4616).
    smtp.ehlo_or_helo_if_needed()
    login = base64.b64encode(f"\0{user}\0{password}".encode()).decode()
    code, words = smtp.docmd("AUTH", f"PLAIN {login}")
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, words)


def _hand_over(smtp: smtplib.SMTP, message: EmailMessage) -> None:
    try:
        smtp.send_message(message)
    except smtplib.SMTPRecipientsRefused as error:
        raise _refusal(
            "the address", *next(iter(error.recipients.values())), of_letter=True
        ) from None
    except smtplib.SMTPDataError as error:
        raise _refusal("the letter", error.smtp_code, error.smtp_error, of_letter=True) from None
    except smtplib.SMTPNotSupportedError:
        raise MailNotSent("The mail server takes only addresses in ASCII.", is_final=True) from None


def _explained(error: OSError) -> MailNotSent:
    """Puts an error of the connection into words.

    It is never final, since the operator can fix the cause.
    """
    if problem := certificate_problem(error):
        return MailNotSent(f"The mail server {problem}.")
    if isinstance(error, smtplib.SMTPResponseException):
        what = {
            smtplib.SMTPAuthenticationError: "the login in CRAWLYARD_SMTP_URL",
            smtplib.SMTPSenderRefused: "mail from CRAWLYARD_MAIL_FROM",
        }.get(type(error), "the connection")
        return _refusal(what, error.smtp_code, error.smtp_error, of_letter=False)
    if isinstance(error, smtplib.SMTPNotSupportedError):
        return MailNotSent(f"The login in CRAWLYARD_SMTP_URL cannot be used: {error}")
    advice = "Check CRAWLYARD_SMTP_URL: port 465 takes smtps://, and others smtp://"
    return MailNotSent(f"The mail server cannot be reached ({error}). {advice}.")


def _refusal(what: str, code: int, words: bytes | str, *, of_letter: bool) -> MailNotSent:
    said = words.decode(errors="replace") if isinstance(words, bytes) else words
    is_final = of_letter and code >= 500 and code != _LOGIN_NEEDED
    reason = f"The mail server refused {what}: {code} {' '.join(said.split())}"
    return MailNotSent(reason, is_final=is_final)
