"""Every collection's indexes. The unique ones are rules that racing writers cannot break."""

from collections.abc import Mapping
from typing import Any

from crawlyard.storage.mongo import Sort

Index = tuple[Sort, Mapping[str, Any]]


def _index(fields: str, **options: Any) -> Index:
    return [(field, 1) for field in fields.split()], options


def _unique(fields: str, only: Mapping[str, Any] | None = None) -> Index:
    return _index(fields, unique=True, **({"partialFilterExpression": only} if only else {}))


_EXPIRING = _index("expires", expireAfterSeconds=0)
_ITEM_ORDERS = ("started", "finished", "file_size", "first_seed")

INDEXES: dict[str, list[Index]] = {
    "users": [_unique("email")],
    "orgs": [_unique("name_key"), _unique("slug_key"), _unique("default", {"default": True})],
    "memberships": [_unique("org_id user_id"), _index("user_id")],
    "workflows": [_index("org_id inactive created _id")],
    "seed_lists": [_index("org_id")],
    "seed_chunks": [_unique("org_id list_id start")],
    "items": [
        *(_index(f"org_id type {order} _id") for order in _ITEM_ORDERS),
        _index("org_id type workflow_id started _id"),
        _index("org_id type state started _id"),
    ],
    "files": [_unique("org_id item_id name")],
    "runs": [
        _unique("workflow_id", {"active": True, "workflow_id": {"$type": "binData"}}),
        _index("driven", partialFilterExpression={"driven": True}),
        _index("org_id item_id"),
    ],
    "ledger": [_index("run_id outcome order")],
    "segments": [_unique("run_id sequence")],
    "workers": [_index("run_id")],
    "host_grants": [_index("holders.worker"), _index("holders.run"), _EXPIRING],
    "log_lines": [_index("org_id item_id timestamp _id")],
    "pages": [_index(f"org_id item_id {order}") for order in ("order", "url _id", "title _id")],
    "tasks": [_index("kind due")],
    "leases": [_index("holder")],
}
