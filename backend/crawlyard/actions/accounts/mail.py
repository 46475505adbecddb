"""Mail that carries a link: sent by a task, or kept for the superuser if there is no server."""

import asyncio
from dataclasses import dataclass
from urllib.parse import urlencode

import structlog

from crawlyard.actions.platform import Platform
from crawlyard.clients.mail import send_mail
from crawlyard.clock import after, now
from crawlyard.domain.tasks.store import Task

log = structlog.get_logger()


@dataclass(frozen=True)
class Letter:
    to: str
    subject: str
    text: str
    link: str
    lifetime_seconds: int


def link_to(platform: Platform, path: str, **query: str) -> str:
    """Never from a request's Host header, which anyone could point at a site of their own."""
    root = platform.settings.public_url or platform.settings.internal_url
    return f"{root.rstrip('/')}{path}?{urlencode(query)}"


async def post_letter(platform: Platform, letter: Letter) -> None:
    expires = after(letter.lifetime_seconds)
    if platform.settings.smtp_url is None:
        link = platform.keys.encrypt(letter.link)
        await platform.unsent_mail.keep(letter.to, letter.subject, link, expires)
        log.info("no mail server: the link is at GET /api/users/unsent-mail", to=letter.to)
        return
    text = platform.keys.encrypt(f"{letter.text}\n\n{letter.link}\n")
    await platform.tasks.add(
        None, "send_mail", to=letter.to, subject=letter.subject, text=text, expires=expires
    )


async def deliver_letter(platform: Platform, task: Task) -> float | None:
    """Tries for as long as the link is good."""
    settings, letter = platform.settings, task.details
    if letter["expires"] < now():
        log.error("mail expired before it could be sent", to=letter["to"])
        return None
    try:
        if settings.smtp_url is None:
            raise OSError("this controller has no CRAWLYARD_SMTP_URL")
        await asyncio.to_thread(
            send_mail,
            settings.smtp_url.get_secret_value(),
            settings.ca_bundle,
            settings.mail_from,
            letter["to"],
            letter["subject"],
            platform.keys.decrypt(letter["text"]),
        )
    except OSError as error:  # smtplib's errors are among these.
        log.warning("mail not sent, and will be tried again", to=letter["to"], error=str(error))
        return task.back_off
    return None
