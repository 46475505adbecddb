"""Gives ledger rows a field for each fact that the first release kept in a sentence."""

from crawlyard.storage.migrations.batches import rewrite_rows
from crawlyard.storage.mongo import Database, Row, Update

_REDIRECTS_TO = "Redirects to "
_LOST = "Lost in object storage"
_TAKEN_OUT = "taken out of the queue"
_OUTDATED = {
    "$or": [
        {"outcome": "captured", "reason": {"$regex": f"^{_REDIRECTS_TO}"}},
        {"outcome": "failed", "reason": _LOST},
        {"outcome": "skipped", "detail": _TAKEN_OUT},
    ]
}


async def parse_ledger_sentences(database: Database) -> None:
    """Sets `redirects_to`, `is_lost` and `was_dequeued`, and clears the sentences."""
    await rewrite_rows(database.named("ledger"), _OUTDATED, _as_field, fields=["outcome", "reason"])


def _as_field(row: Row) -> Update:
    if row["outcome"] == "captured":
        return {"$set": {"reason": None, "redirects_to": row["reason"].removeprefix(_REDIRECTS_TO)}}
    if row["outcome"] == "failed":
        return {"$set": {"reason": None, "is_lost": True}}
    return {"$set": {"detail": None, "was_dequeued": True}}
