"""Keeps the identities under which a worker crawls: one, or with `sessionPool` many."""

import random
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any
from uuid import uuid4

import orjson
from pydantic import TypeAdapter, ValidationError

from crawlyard.capture.cookies import CookieJar
from crawlyard.protocol.config import SessionPool
from crawlyard.protocol.sessions import Login, SessionState

ONLY, NOTES = "only", "notes"


class Session:
    """One identity towards sites: its cookies, user agent and proxy."""

    def __init__(self, state: SessionState) -> None:
        self.state = state
        self.jar = CookieJar(state.cookies)

    @property
    def mark(self) -> tuple[object, ...]:
        """A value that changes whenever there is something new to store."""
        state = self.state
        return self.jar.version, state.uses, state.score, state.retired, repr(state.user_data)

    def retire(self) -> None:
        self.state.retired = True

    def stored(self) -> str:
        return orjson.dumps(replace(self.state, cookies=list(self.jar))).decode()


class Sessions:
    """Hands out sessions, retires those that sites block, and reports what must be stored."""

    def __init__(
        self,
        pool: SessionPool | None = None,
        login: Login | None = None,
        choose_proxy: Callable[[str], int | None] = lambda _: None,
    ) -> None:
        self.pool = pool
        self.notes: dict[str, Any] = {}
        """What a worker has learned about the login. It is stored as a session is."""
        self._stored_notes: dict[str, Any] = {}
        self._login = login or Login()
        self._choose_proxy = choose_proxy
        self._sessions: dict[str, Session] = {}
        self._sticky: dict[str, Session] = {}
        self._stored: dict[str, tuple[object, ...]] = {}

    def restore(self, entries: Iterable[str]) -> int:
        """Takes up stored sessions, and returns how many could not be read."""
        corrupt, adapter = 0, TypeAdapter(SessionState)
        for entry in entries:
            try:
                session = Session(adapter.validate_json(entry))
            except ValidationError:
                corrupt += 1
                continue
            if session.state.id == NOTES:
                is_current = session.state.login_version == self._login.version
                self.notes = session.state.user_data if is_current else {}
                self._stored_notes = dict(self.notes)
                continue
            self._stored[session.state.id] = session.mark
            # After a new login, the old one's cookies are worse than none.
            if session.state.login_version == self._login.version:
                self._sessions[session.state.id] = session
                self._sticky |= dict.fromkeys(session.state.hosts, session)
        return corrupt

    def checkout(self, host: str) -> Session:
        """The session for a page on this host. It counts as a use."""
        if self.pool is None:
            return self.current(host)
        session = self._sticky.get(host)
        if session is None or not self.is_usable(session):
            self._sessions = {name: it for name, it in self._sessions.items() if self.is_usable(it)}
            self._sticky = {at: it for at, it in self._sticky.items() if self.is_usable(it)}
            room = len(self._sessions) < self.pool.size
            session = self._new(host) if room else random.choice(list(self._sessions.values()))
            session.state.hosts.append(host)
            self._sticky[host] = session
        session.state.uses += 1
        return session

    def current(self, host: str) -> Session:
        """The host's session for what goes with a page, such as robots.txt, which is no further
        use.
        """
        if self.pool is None:
            return self._sessions.get(ONLY) or self._add(SessionState(ONLY))
        return self._sticky.get(host) or self.checkout(host)

    def judge(self, session: Session, *, blocked: bool) -> None:
        """Raises a session's error score if it was blocked, and otherwise lowers it."""
        if self.pool and self.is_usable(session):
            session.state.score = max(0, session.state.score + (1 if blocked else -0.5))

    def is_usable(self, session: Session) -> bool:
        state, pool = session.state, self.pool
        return pool is None or not (
            state.retired
            or state.score >= pool.max_error_score
            or state.uses >= pool.max_uses
            or time.time() >= (state.expires or 0)
        )

    def changes(self) -> dict[str, str | None]:
        """The sessions that have changed since the last call, by id. None is one that has gone."""
        changed: dict[str, str | None] = dict.fromkeys(self._stored.keys() - self._sessions.keys())
        marks = {name: session.mark for name, session in self._sessions.items()}
        for name, session in self._sessions.items():
            if marks[name] != self._stored.get(name) and (self.pool or session.jar.version):
                changed[name] = session.stored()
        self._stored = marks
        if self.notes != self._stored_notes:
            self._stored_notes = dict(self.notes)
            state = SessionState(NOTES, user_data=self.notes, login_version=self._login.version)
            changed[NOTES] = Session(state).stored()
        return changed

    def _new(self, host: str) -> Session:
        assert self.pool is not None
        return self._add(
            SessionState(
                uuid4().hex,
                user_agent=random.choice(self.pool.user_agents) if self.pool.user_agents else None,
                proxy=self._choose_proxy(host),
                expires=time.time() + self.pool.max_age_seconds,
            )
        )

    def _add(self, state: SessionState) -> Session:
        state.cookies, state.login_version = self._login.cookies, self._login.version
        session = self._sessions[state.id] = Session(state)
        return session
