"""Posts a signed webhook, through the egress guard."""

import base64
import hmac
import time
from collections.abc import Mapping
from dataclasses import dataclass

import aiohttp
from yarl import URL

from crawlyard import SOFTWARE
from crawlyard.clients.tls import certificate_problem
from crawlyard.egress.connector import EgressPolicy, guarded_connector, refusal_in

TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class NotDelivered:
    """Why a webhook did not get through, and the status with which its receiver refused it."""

    reason: str
    status: int | None = None


async def post_webhook(
    policy: EgressPolicy, url: str, login: str | None, secret: str, delivery: str, body: bytes
) -> NotDelivered | None:
    """Delivers an organisation's webhook, and returns what went wrong, or None."""
    timestamp = str(int(time.time()))
    signature = hmac.digest(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hex()
    headers = {
        "X-Crawlyard-Delivery": delivery,
        "X-Crawlyard-Timestamp": timestamp,
        "X-Crawlyard-Signature": f"sha256={signature}",
    }
    return await _post(policy, url, login, headers, body)


async def post_job_webhook(
    policy: EgressPolicy,
    url: str,
    login: str | None,
    secret: str,
    extra: Mapping[str, str],
    body: bytes,
) -> str | None:
    """Delivers a job's webhook, signed as Firecrawl signs, and returns what went wrong, or None."""
    signature = hmac.digest(secret.encode(), body, "sha256").hex()
    own = {name.title(): value for name, value in extra.items()}
    headers = own | {"X-Firecrawl-Signature": f"sha256={signature}"}
    failure = await _post(policy, url, login, headers, body)
    return failure.reason if failure else None


async def _post(
    policy: EgressPolicy, url: str, login: str | None, own: Mapping[str, str], body: bytes
) -> NotDelivered | None:
    headers = {"Content-Type": "application/json", "User-Agent": SOFTWARE.replace(" ", "/"), **own}
    if login:
        headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    timeout = aiohttp.ClientTimeout(total=TIMEOUT_SECONDS)
    try:
        async with (
            aiohttp.ClientSession(
                connector=await guarded_connector(policy), timeout=timeout
            ) as session,
            session.post(
                URL(url, encoded=True),
                data=aiohttp.BytesPayload(body),
                headers=headers,
                allow_redirects=False,
            ) as reply,
        ):
            if 200 <= reply.status < 300:
                return None
            return NotDelivered(f"HTTP status {reply.status}", reply.status)
    except TimeoutError:
        return NotDelivered(f"No answer within {TIMEOUT_SECONDS} s")
    except (aiohttp.ClientError, ValueError) as error:
        if problem := certificate_problem(error):
            return NotDelivered(f"The receiver {problem}")
        return NotDelivered(refusal_in(error) or f"Could not deliver: {str(error)[:200]}")
