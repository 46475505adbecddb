"""Finds the deployment's secret key, which is kept anywhere but in the database that it protects.

The key is the operator's setting, or a file that `serve` makes. The database holds only a value
that shows whether a key is the right one, and the paths of such files, so that other roles on the
same machine find them. Earlier releases kept the key itself in that row, as `kept`.
"""

import secrets
from contextlib import suppress
from pathlib import Path

import structlog

from crawlyard.errors import SetupError
from crawlyard.keys import Keys
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.private_files import write_private
from crawlyard.storage.schema import META

_ROW = {"_id": "secret"}


async def load_keys(database: Database, configured: str | None, key_file: Path | None) -> Keys:
    """The keys that the database was set up with. `key_file` is where this process may keep one.

    A key is on disk, or with the operator, before the database depends on it or forgets it.
    """
    meta = database[META]
    row = await meta.find_one(_ROW)
    if row is None:
        first = configured or _first_key(key_file)
        # Of several processes that start at once, one decides, and the rest are checked against it.
        claim = {"check": _check(first), "files": [] if configured else [str(key_file)]}
        row = await meta.update_and_get(_ROW, {"$setOnInsert": claim}, upsert=True)
        assert row is not None
    if key_file and not configured:
        await copy_kept_key(database, key_file)

    if configured:
        secret = configured
        # Another key would quietly make every token and stored secret unreadable.
        if _check(secret) != row["check"]:
            raise SetupError(
                "CRAWLYARD_SECRET_KEY must be the key that this database was set up with."
            )
    else:
        secret, found_in = _from_files(row, key_file)
        await meta.update(_ROW, {"$addToSet": {"files": str(found_in)}})
    if row.get("kept"):
        await meta.update(_ROW, {"$unset": {"kept": ""}})
    return Keys(secret)


async def key_in_database(database: Database) -> str | None:
    """The key that an earlier release left in the database, if it is still there."""
    row = await database[META].find_one(_ROW)
    return row.get("kept") if row else None


async def copy_kept_key(database: Database, key_file: Path) -> bool:
    """Saves the key to a file if the database still has it, and says whether it had."""
    secret = await key_in_database(database)
    if secret:
        _save_key(secret, key_file)
        # This write also waits until all earlier ones are safe, which `erase_key` relies on.
        await database[META].update(_ROW, {"$addToSet": {"files": str(key_file)}})
    return bool(secret)


def _save_key(secret: str, key_file: Path) -> None:
    """Writes the key to a file, but never over another key, which may have no other copy."""
    if key_file.exists() and _read(key_file) != secret:
        raise SetupError(
            f"{key_file} holds the secret key of another database: "
            "choose another directory with --data-dir."
        )
    try:
        write_private(key_file, f"{secret}\n")
    except OSError as error:
        raise SetupError(f"Cannot write the secret key to {key_file}: {error.strerror}.") from None
    structlog.get_logger().info("the secret key is in a file: back it up", file=str(key_file))


def _first_key(key_file: Path | None) -> str:
    if key_file is None:
        raise SetupError(
            "Set CRAWLYARD_SECRET_KEY to the same value for every role, and keep a copy: "
            "`openssl rand -hex 32` makes one."
        )
    secret = _read(key_file) or secrets.token_urlsafe(48)
    _save_key(secret, key_file)
    return secret


def _from_files(row: Row, key_file: Path | None) -> tuple[str, Path]:
    """The database's key, and the file that has it."""
    recorded = [Path(it) for it in row.get("files", [])]
    for path in [key_file, *recorded] if key_file else recorded:
        if (secret := _read(path)) and _check(secret) == row["check"]:
            return secret, path
    if row.get("kept"):
        raise SetupError(
            "The secret key can no longer be kept in MongoDB: run `crawlyard secret-key` to print "
            "it, keep a copy, and set CRAWLYARD_SECRET_KEY to it for every role."
        )
    if recorded:
        raise SetupError(
            f"This database's secret key was in {recorded[-1]}, and cannot be read there: restore "
            "that file, or set CRAWLYARD_SECRET_KEY to what it holds."
        )
    raise SetupError("Set CRAWLYARD_SECRET_KEY to the key that this database was set up with.")


def _read(path: Path) -> str | None:
    with suppress(OSError, UnicodeDecodeError):
        return path.read_text().strip()
    return None


def _check(secret: str) -> str:
    return Keys(secret).sign("key-check", "")
