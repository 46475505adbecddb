"""Follows redirects as a browser does, and records each response on the way."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Protocol

from crawlyard.capture.action_guard import ActionGuard
from crawlyard.capture.earlier import Revalidator
from crawlyard.capture.failures import MAX_ATTEMPTS, RETRIED_STATUSES, FetchFailed, RedirectLoop
from crawlyard.capture.fetcher import Fetcher, Request
from crawlyard.capture.held import HeldRecords
from crawlyard.capture.response import Response
from crawlyard.capture.stalls import Stalls, holds_up_a_page
from crawlyard.urls.parse import MAX_URL_LENGTH, resolve, without_fragment

MAX_REDIRECTS = 20
Vet = Callable[[Request], Awaitable[None]]
"""Sees each request first, and raises to refuse it."""


class Recorder(Protocol):
    """Where the navigator puts each response."""

    async def record(self, response: Response) -> None:
        """Archives the response, and sets its digest."""


class NoRecorder:
    """Stands in for an archive, for responses that are no part of one."""

    async def record(self, response: Response) -> None:
        """Keeps nothing."""


class Navigator:
    """Takes each request past the guard, through the fetcher and into the archive."""

    def __init__(
        self,
        fetcher: Fetcher,
        recorder: Recorder,
        guard: ActionGuard | None = None,
        stalls: Stalls | None = None,
        revalidator: Revalidator | None = None,
    ) -> None:
        """Sets up the navigator. Only a browser that a person drives does without a `guard`."""
        self.guard = guard
        self._fetcher = fetcher
        self._recorder = recorder
        self._stalls = stalls
        self._revalidator = revalidator

    @asynccontextmanager
    async def open(
        self,
        request: Request,
        attempt: int,
        redirected: list[str],
        vet: Vet | None = None,
        held: HeldRecords | None = None,
        own: Recorder | None = None,
    ) -> AsyncIterator[Response]:
        """Makes one attempt at a URL, follows its redirects, and lends the last response.

        Each URL that answered with a redirect is added to `redirected`. `own` takes the place of
        the usual recorder.
        """
        fragment = _fragment_of(request.url)
        while True:
            if vet:
                await self._vet(request, vet)
            response = await self._fetch(request, is_redirect=bool(redirected))
            # A body that is too large for memory is no login form.
            holder = None if response.body.on_disk else held
            try:
                await self._record(request, response, attempt, holder or own or self._recorder)
                if response.location is None:
                    response.fragment = fragment
                    yield response
                    return
            finally:
                if holder is None:
                    response.body.close()
            redirected.append(request.url)
            request = replace(request, url=_next_url(response, redirected))
            fragment = _fragment_of(resolve(response.url, response.location) or "") or fragment

    @asynccontextmanager
    async def open_with_retries(
        self, request: Request, vet: Vet | None = None
    ) -> AsyncIterator[Response]:
        """Opens a URL that a page waits on, and retries in place.

        Pages are retried through the queue.
        """
        for attempt in range(1, MAX_ATTEMPTS + 1):
            opened = False
            try:
                async with self.open(request, attempt, [], vet) as response:
                    opened = True
                    yield response
                    return
            except FetchFailed as failure:
                delay = _delay_before_retry(request, failure, attempt)
                if opened or delay is None:
                    raise
                await self._fetcher.wait(request.url, delay)

    async def fetch_one(self, request: Request, vet: Vet) -> Response:
        """Fetches with retries, but leaves a redirect to the caller, who also owns the body."""
        await self._vet(request, vet)
        # Repeating anything but a GET could repeat its effect.
        attempt = 1 if request.method == "GET" else MAX_ATTEMPTS
        while True:
            try:
                response = await self._fetch(request, is_redirect=False)
                await self._record(request, response, attempt, self._recorder)
            except FetchFailed as failure:
                if (delay := _delay_before_retry(request, failure, attempt)) is None:
                    raise
                await self._fetcher.wait(request.url, delay)
                attempt += 1
            else:
                return response

    async def _vet(self, request: Request, vet: Vet) -> None:
        """Runs `vet`, which may have to wait for the robots.txt of a host that never answers."""
        stalls = self._stalls if holds_up_a_page(request) else None
        if stalls:
            stalls.admit(request)
        try:
            await vet(request)
        except FetchFailed as failure:
            if stalls and failure.cause == "timeout":
                stalls.host_timed_out(request)
            raise

    async def _fetch(self, request: Request, *, is_redirect: bool) -> Response:
        if self.guard:
            self.guard.vet(request, is_redirect=is_redirect)
        fetch: Callable[[Request], Awaitable[Response]] = self._fetcher.fetch
        if self._stalls:
            fetch = partial(self._stalls.fetch, self._fetcher)
        return await (
            self._revalidator.fetch(request, fetch) if self._revalidator else fetch(request)
        )

    async def _record(
        self, request: Request, response: Response, attempt: int, recorder: Recorder
    ) -> None:
        """Archives a response, unless it will be tried again: replay might pick the failed one."""
        dropped = response.exchange.truncated == "disconnect"
        if attempt < MAX_ATTEMPTS and (dropped or response.status in RETRIED_STATUSES):
            reason = response.problem or ""
            raise FetchFailed(
                reason, transient=True, retry_after=response.retry_after, status=response.status
            )
        await recorder.record(response)
        if self.guard:
            await self.guard.learn_from(request, response)


def _delay_before_retry(request: Request, failure: FetchFailed, attempt: int) -> float | None:
    """When to try again, if at all. A page does not wait through a second time-out."""
    if request.is_resource and failure.cause == "timeout":
        return None
    return failure.delay_before_retry(attempt)


def _fragment_of(url: str) -> str:
    return "".join(url.partition("#")[1:])


def _next_url(response: Response, redirected: list[str]) -> str:
    target = resolve(response.url, response.location or "")
    if target is None or len(target) > MAX_URL_LENGTH:
        reason = f"Redirect to something that cannot be fetched: {response.location!r:.200}"
        raise FetchFailed(reason, transient=False)
    target = without_fragment(target)
    # One return to a URL is allowed: that is how sites check that a cookie was kept.
    if redirected.count(target) >= 2 or len(redirected) > MAX_REDIRECTS:
        raise RedirectLoop(target)
    return target
