"""Signed tokens that stand for a user, each good for one purpose."""

from typing import Any, Literal

import jwt

from crawlyard.clock import after
from crawlyard.keys import Keys

LINK_SECONDS = 3600
Audience = Literal["btrix:auth", "btrix:reset", "btrix:verify"]


def issue_token(keys: Keys, audience: Audience, seconds: int, **claims: Any) -> str:
    payload = {**claims, "aud": audience, "exp": after(seconds)}
    return jwt.encode(payload, keys.derive("user-tokens"), "HS256")


def read_token(keys: Keys, audience: Audience, token: str) -> dict[str, Any] | None:
    try:
        return jwt.decode(token, keys.derive("user-tokens"), ["HS256"], audience=audience)
    except jwt.InvalidTokenError:
        return None
