"""`crawlyard set-up`: the steps that `serve` takes by itself, for servers in containers."""

import asyncio
import json
import os
from collections.abc import Callable
from time import monotonic
from typing import Any
from urllib.error import HTTPError
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from pydantic import SecretStr

from crawlyard.errors import SetupError
from crawlyard.localstack.garage import GarageNotReady, set_up_garage
from crawlyard.localstack.programs import Programs
from crawlyard.settings import load_settings
from crawlyard.storage.replica_set import ensure_primary

PATIENCE_SECONDS = 300
GARAGE_ADMIN_URL = "http://127.0.0.1:3903/v2"


def set_up_valkey() -> None:
    programs = Programs(load_settings().cache)
    asyncio.run(programs.install("valkey-server"))
    print(programs.path("valkey-server"))


def set_up_mongodb() -> None:
    url, user, password = _with_login(load_settings().mongo_url, "MONGO_URL")
    ensure_primary(
        url.port or 27017, user, password, _time_limit(lambda: "MongoDB does not answer")
    )


def set_up_bucket() -> None:
    url, key, secret = _with_login(load_settings().s3_url, "S3_URL")
    token = os.environ.get("GARAGE_ADMIN_TOKEN")
    if not token:
        raise SetupError("Set GARAGE_ADMIN_TOKEN to the token that Garage was started with.")
    opener, problem = build_opener(ProxyHandler({})), ""

    def call(endpoint: str, payload: object) -> Any:
        nonlocal problem
        body = None if payload is None else json.dumps(payload).encode()
        request = Request(
            f"{GARAGE_ADMIN_URL}/{endpoint}", body, {"Authorization": f"Bearer {token}"}
        )
        try:
            with opener.open(request, timeout=10) as reply:
                return json.load(reply)
        except OSError as error:
            problem = f"Garage does not answer: {error}"
            if isinstance(error, HTTPError):
                problem = f"Garage refuses {endpoint}: {error.read(300).decode(errors='replace')}"
                if error.code < 500:
                    raise SetupError(" ".join(problem.split())) from None
            raise GarageNotReady from None

    set_up_garage(call, key, secret, url.path.split("/")[1], _time_limit(lambda: problem))


def _with_login(setting: SecretStr | None, name: str) -> tuple[SplitResult, str, str]:
    url = urlsplit(setting.get_secret_value() if setting else "")
    if not (url.username and url.password and url.path.strip("/")):
        raise SetupError(f"Set CRAWLYARD_{name}, with the login and the name to create.")
    return url, unquote(url.username), unquote(url.password)


def _time_limit(problem: Callable[[], str]) -> Callable[[], None]:
    give_up = monotonic() + PATIENCE_SECONDS

    def keep_waiting() -> None:
        if monotonic() > give_up:
            raise SetupError(f"Gave up after {PATIENCE_SECONDS} s. {problem()}.")

    return keep_waiting
