"""The deployment's secret: the operator's, or else one that is made once and kept in MongoDB."""

import secrets

from crawlyard.errors import SetupError
from crawlyard.keys import Keys
from crawlyard.storage.mongo import Database


async def load_keys(database: Database, configured: str | None) -> Keys:
    secret = configured or secrets.token_urlsafe(48)
    first_use = {"kept": None if configured else secret, "check": _check(secret)}
    row = await database["meta"].update_and_get(
        {"_id": "secret"}, {"$setOnInsert": first_use}, upsert=True
    )
    assert row is not None
    secret = configured or row["kept"]
    # Another key would quietly make every token and stored secret unreadable.
    if not secret or _check(secret) != row["check"]:
        raise SetupError("CRAWLYARD_SECRET_KEY must be the key that this database was set up with.")
    return Keys(secret)


def _check(secret: str) -> str:
    return Keys(secret).sign("key-check", "")
