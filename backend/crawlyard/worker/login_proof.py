"""Finds evidence that a login works: a page that a stranger sees differently."""

from collections.abc import Iterable
from dataclasses import dataclass

from crawlyard.capture.failures import NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.login_observer import LoginObserver
from crawlyard.capture.sessions import Session
from crawlyard.protocol.sessions import WALLS, Observation
from crawlyard.urls.scope import Scope, Skip

ALIKE = 0.7
"""The share of the words that only strangers see which a page must have to look like theirs."""
_HIDING_STATUSES = (401, 403, 404)


@dataclass(frozen=True)
class LoginContrast:
    """One URL, as it looks with the login and without."""

    inside: Observation
    outside: Observation

    @property
    def is_plain(self) -> bool:
        """Whether the two differ in more than their words, which can also differ by chance."""
        inside, outside = self.inside, self.outside
        is_hidden = outside.status in _HIDING_STATUSES
        asks = set(outside.signs) - set(inside.signs)
        return is_hidden or bool(asks) or (inside.shows_login and not outside.shows_login)

    @property
    def own_words(self) -> set[str]:
        return set(self.inside.words) - set(self.outside.words)

    def looks_outside(self, observed: Observation) -> bool:
        """Whether any page of the site, in whatever language, looks as it does to a stranger."""
        inside, outside, words = self.inside, self.outside, set(observed.words)
        if outside.status != inside.status:
            return observed.status == outside.status
        if _place(outside.landing) != _place(inside.landing):
            return observed.landing != observed.url and _place(observed.landing) == _place(
                outside.landing
            )
        theirs, ours = set(outside.words) - set(inside.words), self.own_words
        has_theirs = len(theirs & words) >= ALIKE * len(theirs)
        return bool(theirs or ours) and has_theirs and len(ours & words) <= len(ours) / 2


def can_prove(observed: Observation) -> bool:
    return observed.status < 300 and not observed.is_wall


def has_turned(before: Observation, now: Observation) -> bool:
    """Whether a page now asks for a login in a way in which it did not before."""
    new = set(now.signs) - set(before.signs)
    return bool(new & WALLS) or (bool(new) and not now.shows_login)


def has_turned_since_saving(saved: Observation, now: Observation) -> bool:
    """Whether the page on which the profile was saved now shows that the login has ended.

    Days may lie between the two, and only one of them may have run its scripts.
    """
    new = set(now.signs) - set(saved.signs)
    if not saved.status:  # Nobody has seen it, and it may be no page at all.
        return "sent_to_login" in new
    if new & WALLS or now.status in (401, 403):
        return True
    if now.shows_login:
        return False
    if saved.shows_login:
        return True
    is_changed = len(set(now.words) & set(saved.words)) < len(saved.words) / 5
    # A notice is short, where a front page that has changed is not.
    return is_changed and now.status < 400 and 0 < len(now.words) <= 80


def _place(url: str) -> str:
    return url.partition("?")[0].partition("#")[0]


class LoginProbe:
    """Asks a site for pages again, with the login and without, to learn whether it works."""

    def __init__(
        self, observer: LoginObserver, scope: Scope, member: Session, stranger: Session
    ) -> None:
        self._observer = observer
        self._scope = scope
        self._member = member
        self._stranger = stranger

    async def inside(self, url: str, *, render: bool = False) -> Observation | None:
        return await self._observer.visit(url, self._member, self._vet, render=render)

    async def outside(self, url: str) -> Observation | None:
        return await self._observer.visit(url, self._stranger, self._vet, render=False)

    async def prove(self, served: Observation) -> LoginContrast | None:
        """Tries to prove the login by a page that has just been fetched with it."""
        if not can_prove(served) or not (outside := await self.outside(served.url)):
            return None
        first = LoginContrast(served, outside)
        if first.is_plain:
            return first
        is_same = not _distance(served, outside) and served.landing == outside.landing
        if is_same or outside.status >= 400:
            return None
        # Only a difference that comes again is due to the login.
        chance = max(_distance(served, outside) / 4, 1)
        for was, ask in ((outside, self.outside), (served, self.inside)):
            again = await ask(served.url)
            if not again or again.landing != was.landing or _distance(again, was) >= chance:
                return None
        return first

    async def search(self, urls: Iterable[str]) -> LoginContrast | None:
        for url in urls:
            if (observed := await self.inside(url)) and (proof := await self.prove(observed)):
                return proof
        return None

    async def _vet(self, request: Request) -> None:
        if request.url not in self._scope.anchors and self._scope.excludes(request.url):
            raise NotFetched(request.url, Skip.EXCLUDED)


def _distance(one: Observation, other: Observation) -> int:
    return len(set(one.words) ^ set(other.words))
