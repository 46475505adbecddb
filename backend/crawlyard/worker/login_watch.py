"""Notices that a crawl is not logged in, or no longer is, and pauses it.

A page that asks for a login proves little: the account may just not be allowed to see it. So the
watch keeps a proof for each host, a page that strangers see differently, and asks for it again.
Without one it goes by pages that loaded before, and by the page on which the profile was saved.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

from pydantic import TypeAdapter

from crawlyard.capture.credentials import Credentials
from crawlyard.capture.held import HeldRecords
from crawlyard.capture.login_observer import LoginObserver, observe_redirect
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.recent import Recent
from crawlyard.capture.sessions import Session, Sessions
from crawlyard.protocol.entries import Entry
from crawlyard.protocol.messages import Halt, RunSpec
from crawlyard.protocol.seeds import seed_url
from crawlyard.protocol.sessions import WALLS, Observation, SessionState, Sign
from crawlyard.urls.login_words import is_login_url
from crawlyard.urls.parse import host_of, origin_of
from crawlyard.worker.login_proof import (
    LoginContrast,
    LoginProbe,
    can_prove,
    has_turned,
    has_turned_since_saving,
)
from crawlyard.worker.rules import Rules

FIRST_PAGES, THEN_EVERY = 10, 25
"""Which pages are also asked for as a stranger, until one gives a proof."""
MAX_SEARCHED = 12
WAITS, WAIT_SECONDS = 2, 3
"""How long a closed page waits for the rest of the crawl to show that the login works."""
HALT_SECONDS = 16
MAX_STORED = 10
_PROOF = TypeAdapter(LoginContrast)
_HIDING = (403, 404)
"""Sites also answer so to a stranger who asks for a private page."""
_CLOSED: frozenset[Sign] = frozenset({"unauthorized", "sent_to_login", "form"})
_IN_WORDS: dict[Sign, str] = {
    "unauthorized": "answers 401",
    "sent_to_login": "leads to a login page",
    "form": "shows a login form",
    "notice": "asks for a login",
    "check_failed": "does not pass loggedInCheck",
    "password": "asks for a password",
    "login_link": "offers to log in",
    "request_refused": "makes a request that is answered with 401",
}


@dataclass(frozen=True)
class WatchedPage:
    """A page whose records are held back until the watch has judged it."""

    entry: Entry
    session: Session
    held: HeldRecords
    page: CapturedPage | str
    """Or else the target of a redirect that was not followed."""


@dataclass(frozen=True)
class LoginVerdict:
    """What to do with a watched page. With neither field, the answer is the page's own."""

    retry_in: float | None = None
    closed: str | None = None
    """Why the page fails, although the crawl goes on."""


@dataclass
class _Host:
    """What is known of the login on one host."""

    stranger: Session = field(default_factory=lambda: Session(SessionState("stranger")))
    good: deque[str] = field(default_factory=lambda: deque(maxlen=3))
    proof: LoginContrast | None = None
    saved: LoginContrast | None = None
    """The page on which the profile was saved, then and now, if it has turned."""
    usual: set[Sign] = field(default_factory=set)
    """Signs that its pages show to members too."""
    pages: int = 0
    has_searched: bool = False
    checked_at: float = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class LoginWatch:
    """Judges each page that is fetched with a login, and halts the run once the login is lost."""

    def __init__(
        self,
        spec: RunSpec,
        credentials: Credentials,
        observer: LoginObserver,
        rules: Rules,
        sessions: Sessions,
        halt: Callable[[Halt], None],
    ) -> None:
        self._has_profile = spec.login is not None
        self._has_check = bool((spec.config.logged_in_check or "").strip())
        self._saved = spec.login.last_page if spec.login else None
        # Whoever resumes with the same login has seen the doubt, so only evidence halts it again.
        self._was_resumed = spec.has_halted
        self._has_pages = bool(spec.good_pages)
        self._seeds = [seed_url(it) for it in spec.first_seeds]
        self._credentials = credentials
        self._observer = observer
        self._rules = rules
        self._halt = halt
        self._is_lost = False
        self._hosts: Recent[_Host] = Recent(2000)
        for url in reversed(spec.good_pages):
            self._host(url).good.append(url)
        # So that a login that ends during a pause is judged by what was known before.
        self._notes = sessions.notes
        for proof in map(_PROOF.validate_python, list(self._notes.values())):
            self._set_proof(self._host(proof.inside.url), proof)
        self._covers_a_seed = any(map(credentials.has_profile_for, self._seeds))

    def watches(self, entry: Entry) -> bool:
        if self._has_check and entry.hops == 0:
            return True
        # A profile with no cookie for any seed may be the wrong one.
        is_only_hope = entry.is_seed and not self._covers_a_seed
        return self._has_profile and (is_only_hope or self._credentials.has_profile_for(entry.url))

    async def judge(self, watched: WatchedPage, attempt: int) -> LoginVerdict:
        host, asked_at = self._host(watched.entry.url), monotonic()
        served, observed = await self._observe(watched)
        if isinstance(watched.page, CapturedPage):
            watched.page.record.asks_for_password = bool(observed.signs)
        probe = LoginProbe(
            self._observer, self._rules.scope(watched.entry.seed), watched.session, host.stranger
        )
        if host.proof is None:
            async with host.lock:
                await self._learn(host, probe, served, observed)
        if not self._is_lost and self._is_doubtful(host, served, observed):
            async with host.lock:
                verdict = await self._resolve(host, probe, watched, observed, attempt, asked_at)
            if verdict:
                return verdict
        if self._is_lost:
            return LoginVerdict(HALT_SECONDS)
        if can_prove(observed) and not observed.signs and observed.words:
            host.good.append(observed.url)
        self._has_pages |= can_prove(observed)
        return LoginVerdict()

    def _host(self, url: str) -> _Host:
        if (host := self._hosts.get(host_of(url))) is None:
            self._hosts.put(host_of(url), host := _Host())
        return host

    async def _observe(self, watched: WatchedPage) -> tuple[Observation, Observation]:
        """Observes the page as it was served, and as it was shown."""
        url, page = watched.entry.url, watched.page
        if isinstance(page, str):
            return (observed := observe_redirect(url, page)), observed
        last = watched.held.responses[-1:]
        if last and last[0].location is None:
            served = await self._observer.as_served(url, last[0])
        else:
            served = Observation(url, page.record.url, page.record.status)
        return served, await self._observer.as_shown(served, page)

    def _is_doubtful(self, host: _Host, served: Observation, observed: Observation) -> bool:
        is_outside = host.proof is not None and host.proof.looks_outside(served)
        if observed.status in _HIDING and not host.proof and not self._has_pages:
            return True
        if host.saved and (not self._was_resumed or host.saved.looks_outside(observed)):
            return True
        return is_outside or not host.usual.issuperset(observed.signs)

    async def _learn(
        self, host: _Host, probe: LoginProbe, served: Observation, observed: Observation
    ) -> None:
        if host.proof or self._is_lost:
            return
        host.pages += 1
        is_due = host.pages <= FIRST_PAGES or host.pages % THEN_EVERY == 0
        if self._has_check and observed.shows_login:
            self._set_proof(host, LoginContrast(observed, observed))
        elif is_due and served.words and not self._has_check and not observed.is_wall:
            # Where scripts do the logging in, every visitor is served the same.
            is_scripted = observed.shows_login and not served.shows_login
            proof = await probe.prove(served)
            self._set_proof(
                host, proof or (LoginContrast(observed, observed) if is_scripted else None)
            )
        if host.proof or host.pages > 1 or self._has_check:
            return
        for saved in self._saved_pages(observed.url):
            now = await probe.inside(saved.url, render=True)
            if now and has_turned_since_saving(saved, now):
                host.saved = LoginContrast(saved, now)
            elif now:
                host.usual.update(set(saved.signs) - WALLS)

    def _saved_pages(self, url: str) -> list[Observation]:
        """Pages of this URL's host that were open to the login when the profile was made."""
        saved = self._saved
        if saved and host_of(saved.url) == host_of(url):
            return [saved] if can_prove(saved) and not is_login_url(saved.url) else []
        # A cookie file has no page, but a cookie that is kept to a folder names a members' area.
        folders = [f"{origin_of(url)}{it.rstrip('/')}/" for it in self._credentials.folders(url)]
        return [Observation(it, it, 0) for it in folders[:2] if not is_login_url(it)]

    async def _resolve(
        self,
        host: _Host,
        probe: LoginProbe,
        watched: WatchedPage,
        observed: Observation,
        attempt: int,
        asked_at: float,
    ) -> LoginVerdict | None:
        """Settles a doubt by probing.

        It gives None if the page is its own, or the login is lost.
        """
        # A check that began before this answer came says nothing about it.
        if not self._is_lost and host.checked_at < asked_at:
            host.checked_at = monotonic()
            if turned := await self._check_again(host, probe, observed):
                self._lose("has expired", turned)
        if self._is_lost:
            return None
        is_form_itself = is_login_url(observed.url)
        is_wall = observed.is_wall and not is_form_itself
        if host.proof is None and (not host.has_searched or watched.entry.is_seed):
            host.has_searched = True
            self._set_proof(host, await self._search(host, probe, watched, observed))
        if host.proof is None:
            is_wall |= host.saved is not None and host.saved.looks_outside(observed)
            is_out = self._seems_logged_out(host, observed, is_wall)
            has_others = self._has_pages or len(self._seeds) > 1
            if is_out and has_others and not (self._was_resumed or host.saved) and attempt <= WAITS:
                return LoginVerdict(WAIT_SECONDS)
            if is_out:
                shown = host.saved.outside if host.saved and not observed.signs else observed
                self._lose("has expired, or does not work on this site", shown)
                return None
            host.usual.update(set(observed.signs) - WALLS - {"diverted"})
        is_closed = host.proof is None or not _CLOSED.isdisjoint(observed.signs)
        if is_wall and is_closed and observed.status != 401:
            return LoginVerdict(closed=f"Closed to this login: it {_in_words(observed)}")
        return None

    def _seems_logged_out(self, host: _Host, observed: Observation, is_wall: bool) -> bool:
        """Whether the crawl seems logged out of a host on which nothing has proved the login."""
        if self._was_resumed:
            return is_wall and (host.saved is not None or not self._has_pages)
        if is_wall or host.saved:
            return True
        is_ours = self._credentials.has_profile_for(observed.url)
        asks = not host.usual.issuperset(observed.signs) and observed.signs != ["diverted"]
        asks |= observed.status in _HIDING
        return asks and is_ours and not self._has_pages and not observed.shows_login

    async def _check_again(
        self, host: _Host, probe: LoginProbe, doubtful: Observation
    ) -> Observation | None:
        """Finds a page that was open to the login, and now is not."""
        if proof := host.proof:
            now = await probe.inside(proof.inside.url, render=proof.inside.is_rendered)
            if now and (has_turned(proof.inside, now) or proof.looks_outside(now)):
                return now
            if now and can_prove(now) and _CLOSED.isdisjoint(doubtful.signs):
                return None
            if now and not can_prove(now):  # The page has gone, and with it the proof.
                host.proof, host.pages, host.has_searched = None, 1, False
        for url in [it for it in reversed(host.good) if it != doubtful.url]:
            now = await probe.inside(url, render=True)
            if now and (
                now.is_wall or (not host.proof and has_turned(Observation(url, url, 200), now))
            ):
                return now
        return None

    async def _search(
        self, host: _Host, probe: LoginProbe, watched: WatchedPage, observed: Observation
    ) -> LoginContrast | None:
        scope, name = self._rules.scope(watched.entry.seed), host_of(observed.url)
        links = watched.page.links if isinstance(watched.page, CapturedPage) else []
        known = [self._saved.url if self._saved else None, observed.login_link, *host.good]
        urls = [*known, *self._seeds[:MAX_SEARCHED], *filter(scope.contains, links)]
        near = [
            it for it in dict.fromkeys(urls) if it and host_of(it) == name and it != observed.url
        ]
        if not self._has_check:
            return await probe.search(near[:MAX_SEARCHED])
        for url in near[:MAX_SEARCHED]:
            if (found := await probe.inside(url, render=True)) and found.shows_login:
                return LoginContrast(found, found)
        return None

    def _set_proof(self, host: _Host, proof: LoginContrast | None) -> None:
        if proof:
            host.proof, host.saved, host.usual = proof, None, set(proof.inside.signs)
            if len(self._notes) < MAX_STORED or host_of(proof.inside.url) in self._notes:
                self._notes[host_of(proof.inside.url)] = _PROOF.dump_python(proof)

    def _lose(self, how: str, observed: Observation) -> None:
        self._is_lost = True
        advice = "Log in and save the profile again, then resume."
        reason = f"The login {how}: {observed.url[:1000]} {_in_words(observed)}."
        self._halt(Halt("logged_out", f"{reason} {advice}" if self._has_profile else reason))


def _in_words(observed: Observation) -> str:
    said = (words for sign, words in _IN_WORDS.items() if sign in observed.signs)
    if observed.status >= 400 and not observed.is_wall:
        return f"answers {observed.status}"
    return next(said, "looks as it does to a visitor who is not logged in")
