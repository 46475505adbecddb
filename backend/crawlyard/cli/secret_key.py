"""`crawlyard secret-key`: shows the key that an earlier release kept in MongoDB."""

import asyncio
from contextlib import closing

from crawlyard.errors import SetupError
from crawlyard.settings import load_settings
from crawlyard.storage.mongo import Database
from crawlyard.storage.secret import key_in_database


def run_secret_key() -> None:
    url = load_settings().mongo_url
    if url is None:
        raise SetupError(
            "Set CRAWLYARD_MONGO_URL. `crawlyard serve` keeps its key in its data directory, "
            "as secret.key."
        )
    secret = asyncio.run(_read(url.get_secret_value()))
    if secret is None:
        raise SetupError(
            "This database holds no key. It is in CRAWLYARD_SECRET_KEY, or in the data directory "
            "of `crawlyard serve`, as secret.key."
        )
    print(secret)


async def _read(url: str) -> str | None:
    with closing(Database(url, wait_seconds=5)) as database:
        await database.check()
        return await key_in_database(database)
