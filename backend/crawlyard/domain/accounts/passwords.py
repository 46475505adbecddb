"""Password rules and hashing."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from pwdlib import PasswordHash

from crawlyard.errors import Invalid

MIN_LENGTH, MAX_LENGTH = 8, 64
HASHER = PasswordHash.recommended()
# Each hash takes 64 MB, so a flood of logins waits here.
_threads = ThreadPoolExecutor(2, "password")


async def hash_password(password: str) -> str:
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise Invalid(
            "invalid_password", f"A password must have {MIN_LENGTH} to {MAX_LENGTH} characters."
        )
    return await asyncio.get_running_loop().run_in_executor(_threads, HASHER.hash, password)


async def password_matches(password: str, hashed: str | None) -> bool:
    """Takes as long without a hash as with one, so timing does not reveal who has an account."""

    def verify() -> bool:
        return HASHER.verify(password, hashed or _decoy()) and hashed is not None

    return await asyncio.get_running_loop().run_in_executor(_threads, verify)


@cache
def _decoy() -> str:
    return HASHER.hash("no account has this hash")
