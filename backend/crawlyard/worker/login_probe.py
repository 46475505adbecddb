"""Asks a site for pages again, with the login and without, to learn whether the login works."""

from collections.abc import Iterable

from crawlyard.capture.failures import NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.looks import Looks
from crawlyard.capture.sessions import Session
from crawlyard.protocol.sessions import Look
from crawlyard.urls.scope import Scope, Skip
from crawlyard.worker.login_proof import Contrast, can_prove


class LoginProbe:
    def __init__(self, looks: Looks, scope: Scope, member: Session, stranger: Session) -> None:
        self._looks = looks
        self._scope = scope
        self._member = member
        self._stranger = stranger

    async def inside(self, url: str, *, render: bool = False) -> Look | None:
        return await self._looks.visit(url, self._member, self._vet, render=render)

    async def outside(self, url: str) -> Look | None:
        return await self._looks.visit(url, self._stranger, self._vet, render=False)

    async def prove(self, served: Look) -> Contrast | None:
        """By a page that has just been fetched with the login."""
        if not can_prove(served) or not (outside := await self.outside(served.url)):
            return None
        first = Contrast(served, outside)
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

    async def search(self, urls: Iterable[str]) -> Contrast | None:
        for url in urls:
            if (look := await self.inside(url)) and (proof := await self.prove(look)):
                return proof
        return None

    async def _vet(self, request: Request) -> None:
        if request.url not in self._scope.anchors and self._scope.excludes(request.url):
            raise NotFetched(request.url, Skip.EXCLUDED)


def _distance(one: Look, other: Look) -> int:
    return len(set(one.words) ^ set(other.words))
