"""Sends mail over SMTP."""

import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path
from urllib.parse import unquote, urlsplit

TIMEOUT_SECONDS = 20


def send_mail(
    url: str, ca_bundle: Path | None, sender: str, to: str, subject: str, text: str
) -> None:
    """Blocks. Uses TLS whenever the server offers it, and never sends a password without."""
    message = EmailMessage()
    message["From"], message["To"] = sender, to
    message["Subject"] = " ".join(subject.split())
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=sender.rpartition("@")[2].strip("> "))
    message.set_content(text)

    tls = ssl.create_default_context()
    if ca_bundle:
        tls.load_verify_locations(ca_bundle)
    server = urlsplit(url)
    host = server.hostname or ""
    # Naming ourselves saves smtplib a DNS look-up of this machine.
    smtp = (
        smtplib.SMTP_SSL(
            host, server.port or 465, "crawlyard", timeout=TIMEOUT_SECONDS, context=tls
        )
        if server.scheme == "smtps"
        else smtplib.SMTP(host, server.port or 587, "crawlyard", TIMEOUT_SECONDS)
    )
    with smtp:
        smtp.ehlo()
        if server.scheme == "smtp" and (server.username or smtp.has_extn("starttls")):
            smtp.starttls(context=tls)
        if server.username:
            smtp.login(unquote(server.username), unquote(server.password or ""))
        smtp.send_message(message)
