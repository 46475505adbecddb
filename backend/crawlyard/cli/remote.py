"""A client of the public API, for `crawlyard crawl` and `crawlyard scrape`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from time import monotonic
from typing import IO, Any

import aiohttp

from crawlyard.errors import FileDamaged, SetupError
from crawlyard.urls.parse import hide_logins

PATIENCE_SECONDS = 120
"""How long the server may be away, once a crawl has begun."""


@dataclass(frozen=True)
class Login:
    """The server to use, and who uses it: an email address and password, or a token."""

    server: str
    email: str | None = None
    password: str | None = None
    token: str | None = None
    org: str | None = None


class _ServerAway(SetupError):
    """The call failed in a way that may pass, so it can be made again."""


class Remote:
    """Calls the routes of one organisation on a server, and logs in again when needed."""

    def __init__(self, session: aiohttp.ClientSession, login: Login) -> None:
        self._session = session
        self._login = login
        self._root = login.server.rstrip("/").removesuffix("/api") + "/api"
        self._token = login.token
        self._org = ""

    async def enter_org(self) -> None:
        if not self._token:
            await self._log_in()
        wanted = self._login.org
        orgs = (await self._json("GET", "/orgs?pageSize=10000"))["items"]
        if wanted:
            fitting = [org for org in orgs if wanted in (org["id"], org["slug"], org["name"])]
        else:
            fitting = [org for org in orgs if org["default"] or len(orgs) == 1]
        if not fitting:
            slugs = ", ".join(org["slug"] for org in orgs[:20]) or "none"
            raise SetupError(f"Choose one of your organisations with --org: {slugs}.")
        self._org = f"/orgs/{fitting[0]['id']}"

    async def post(self, path: str, body: object = None) -> Any:
        return await self._json("POST", self._org + path, json=body)

    async def call_with_retries(self, method: str, path: str) -> Any:
        """Makes a call that is safe to repeat, again and again while the server is away."""
        give_up = monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return await self._json(method, self._org + path)
            except _ServerAway:
                if monotonic() > give_up:
                    raise
            await asyncio.sleep(1)

    async def download(self, path: str, file: IO[bytes]) -> None:
        """Downloads into the file, and carries on where a broken connection left off."""
        headers: dict[str, str] = {}
        give_up = monotonic() + PATIENCE_SECONDS
        while True:
            try:
                async with self._request("GET", self._org + path, headers) as reply:
                    if reply.status != 206:
                        file.seek(0)
                        file.truncate()
                    headers["If-Range"] = reply.headers.get("ETag", "")
                    async for chunk in reply.content.iter_any():
                        file.write(chunk)
                        give_up = monotonic() + PATIENCE_SECONDS
                return
            except _ServerAway:
                if monotonic() > give_up:
                    raise
            headers["Range"] = f"bytes={file.tell()}-"
            await asyncio.sleep(1)

    async def _log_in(self) -> None:
        login = self._login
        if not login.email or not login.password:
            raise SetupError("--server needs --email and --password, or --token.")
        self._token = None
        form = {"username": login.email, "password": login.password}
        self._token = (await self._json("POST", "/auth/jwt/login", data=form))["access_token"]

    async def _json(self, method: str, path: str, **body: Any) -> Any:
        async with self._request(method, path, {}, **body) as reply:
            if reply.content_type != "application/json":
                raise SetupError(f"{hide_logins(self._login.server)} is not a Crawlyard server.")
            return await reply.json()

    @asynccontextmanager
    async def _request(
        self, method: str, path: str, headers: dict[str, str], **body: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        server = hide_logins(self._login.server)
        signed = {**headers, **({"Authorization": f"Bearer {self._token}"} if self._token else {})}
        try:
            async with self._session.request(
                method, self._root + path, headers=signed, **body
            ) as reply:
                if reply.status == 401 and self._token and not self._login.token:
                    await self._log_in()  # A crawl can outlast a token.
                    raise _ServerAway("The login expired.")
                if not reply.ok:
                    code, explanation = await _refusal(reply)
                    problem = f"{server} answered {reply.status}: {explanation}"
                    may_pass = reply.status >= 500 and code != FileDamaged.CODE
                    raise _ServerAway(problem) if may_pass else SetupError(problem)
                yield reply
        except (aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError):
            raise SetupError(f"--server takes an http(s) URL, not {server!r}.") from None
        except (aiohttp.ClientError, TimeoutError):
            raise _ServerAway(f"The server {server} cannot be reached.") from None


@asynccontextmanager
async def logged_in(login: Login) -> AsyncIterator[Remote]:
    timeout = aiohttp.ClientTimeout(sock_connect=10, sock_read=310)
    async with aiohttp.ClientSession(timeout=timeout) as session:
        remote = Remote(session, login)
        await remote.enter_org()
        yield remote


async def _refusal(reply: aiohttp.ClientResponse) -> tuple[str | None, str]:
    """Reads an error reply's code, if it has one, and its explanation."""
    try:
        body = await reply.json()
        if isinstance(body["detail"], list):
            problem = body["detail"][0]
            return None, f"{'.'.join(map(str, problem['loc'][1:]))}: {problem['msg']}."
        return body["detail"], str(body.get("message") or body["detail"])
    except (aiohttp.ContentTypeError, ValueError, LookupError, TypeError):
        return None, "is it a Crawlyard server?"
