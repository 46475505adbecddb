"""Sends mail that carries a link, or keeps the link for the superuser if there is no server."""

import asyncio
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

import structlog

from crawlyard.actions.roles import require_superuser
from crawlyard.clients.mail import MailNotSent, send_mail
from crawlyard.clock import after, now
from crawlyard.domain.accounts.unsent_mail import UnsentMail, UnsentMailStore
from crawlyard.domain.accounts.users import User
from crawlyard.domain.tasks.payloads import SendMail
from crawlyard.domain.tasks.store import Task, TaskStore
from crawlyard.keys import Keys
from crawlyard.settings import Settings
from crawlyard.storage.records import Listing, Window

log = structlog.get_logger()
MAX_ERROR_LENGTH = 1000
_TELLING_LENGTH = 10
"""A word that shares this many characters in a row with a link was taken from it."""


@dataclass(frozen=True)
class Letter:
    to: str
    subject: str
    text: str
    link: str
    lifetime_seconds: int


@dataclass
class Mail:
    _keys: Keys
    _settings: Settings
    _tasks: TaskStore
    _unsent_mail: UnsentMailStore

    def link_to(self, path: str, **query: str) -> str:
        """Makes a link to the web UI, never from a Host header, which anyone can forge."""
        root = self._settings.public_url or self._settings.internal_url
        return f"{root.rstrip('/')}{path}?{urlencode(query)}"

    async def post(self, letter: Letter) -> None:
        expires = after(letter.lifetime_seconds)
        if self._settings.smtp_url is None:
            link = self._keys.encrypt(letter.link)
            await self._unsent_mail.keep(letter.to, letter.subject, link, expires)
            log.info("no mail server: the link is at GET /api/users/unsent-mail", to=letter.to)
            return
        text = self._keys.encrypt(f"{letter.text}\n\n{letter.link}\n")
        await self._tasks.add(
            None, SendMail(to=letter.to, subject=letter.subject, text=text, expires=expires)
        )

    async def unsent(self, user: User, window: Window) -> Listing[tuple[UnsentMail, str | None]]:
        """Lists the mail that has not gone out, each with its link if that was kept."""
        require_superuser(user)
        found = await self._unsent_mail.page(window)
        opened = [
            (it, it.encrypted_link and self._keys.decrypt(it.encrypted_link))
            for it in found.entries
        ]
        return Listing(opened, found.total)

    async def deliver_letter(self, task: Task[SendMail]) -> float | None:
        """Sends a letter, and tries again while its link is good unless the refusal is final."""
        to, subject, expires = task.details.to, task.details.subject, task.details.expires
        if expires < now():
            log.error("mail expired before it could be sent", to=to)
            await self._unsent_mail.note_failure(to, subject, "Its link expired unsent.", None)
            return None
        text = self._keys.decrypt(task.details.text)
        try:
            await asyncio.to_thread(send_mail, self._settings, to, subject, text)
        except MailNotSent as failure:
            error = _without_link(str(failure), text.split()[-1], to)[:MAX_ERROR_LENGTH]
            retry = after(task.back_off)
            goes_on = not failure.is_final and retry < expires
            log.warning("mail not sent", to=to, error=error, will_retry=goes_on)
            await self._unsent_mail.note_failure(to, subject, error, retry if goes_on else None)
            return task.back_off if goes_on else None
        await self._unsent_mail.forget(to, subject)
        return None


def _without_link(error: str, link: str, to: str) -> str:
    """Takes the link out of an error, where a spam filter may quote it cut or still encoded."""
    parts = urlsplit(link)
    secret = f"{parts.path}?{parts.query}"
    pieces = {secret[at : at + _TELLING_LENGTH] for at in range(len(secret) - _TELLING_LENGTH + 1)}
    pieces = {it for it in pieces if it not in to}
    words = error.split()
    return " ".join("[link]" if any(it in word for it in pieces) else word for word in words)
