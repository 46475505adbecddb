"""Issues and reads signed tokens that stand for a user, each good for one purpose."""

from typing import Any, Literal

import jwt

from crawlyard.clock import after
from crawlyard.keys import Keys

LINK_SECONDS = 3600
Audience = Literal["btrix:auth", "btrix:reset", "btrix:verify"]


def issue_token(keys: Keys, audience: Audience, seconds: int, **claims: Any) -> str:
    payload = {**claims, "aud": audience, "exp": after(seconds)}
    return jwt.encode(payload, keys.derive("user-tokens"), "HS256")


def read_token(
    keys: Keys, audience: Audience, token: str, *, may_be_expired: bool = False
) -> dict[str, Any] | None:
    key = keys.derive("user-tokens")
    try:
        return jwt.decode(
            token, key, ["HS256"], {"verify_exp": not may_be_expired}, audience=audience
        )
    except jwt.InvalidTokenError:
        return None
