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
_ITEM_ORDERS = (
    "started finished file_size first_seed page_count exec_seconds review_status "
    "qa_run_count last_qa_state last_qa_started"
)
_ITEM_FILTERS = "workflow_id user_id name description tags"
_WORKFLOW_ORDERS = (
    "created",
    "modified",
    "first_seed",
    "name first_seed",
    "last_crawl.finished modified",
    "last_crawl.started modified",
    "last_crawl.run modified",
)
_COLLECTION_ORDERS = "created modified total_size"
_PAGE_ORDERS = ("order", "url _id", "title _id", "approved _id", "note_count _id")

INDEXES: dict[str, list[Index]] = {
    "users": [_unique("email")],
    "orgs": [_unique("name_key"), _unique("slug_key"), _unique("default", {"default": True})],
    "memberships": [_unique("org_id user_id"), _index("user_id")],
    "former_members": [_index("user_id"), _index("email"), _EXPIRING],
    "ended_logins": [_EXPIRING],
    "login_failures": [_EXPIRING],
    "mail_counts": [_EXPIRING],
    "unsent_mail": [_EXPIRING],
    "invites": [_unique("org_id email"), _index("mailed_id"), _EXPIRING],
    "api_keys": [_unique("digest"), _index("org_id created _id")],
    "audit_entries": [_index("org_id at _id")],
    "notifications": [_index("org_id created _id")],
    "replies": [_index("org_id"), _EXPIRING],
    "workflows": [
        *(_index(f"org_id inactive {order} _id") for order in _WORKFLOW_ORDERS),
        _index("next_run"),
    ],
    "revisions": [_unique("org_id workflow_id rev")],
    "seed_files": [_index("org_id created _id")],
    "snapshots": [_index("org_id item_id created")],
    "downloads": [_index("org_id item_id user_id asked"), _EXPIRING],
    "seed_lists": [_index("org_id")],
    "seed_chunks": [_unique("org_id list_id start")],
    "items": [
        *(_index(f"org_id type {order} _id") for order in _ITEM_ORDERS.split()),
        # A state may be rare or common, and may go with the order, so no one plan suits it.
        *(_index(f"org_id type state {order} _id") for order in _ITEM_ORDERS.split()),
        *(_index(f"org_id type {field} started _id") for field in _ITEM_FILTERS.split()),
        _index("org_id collection_ids started _id"),
        _index("type state started _id"),
        _index("type started _id"),
        _index("subject_id", partialFilterExpression={"type": "qa"}),
    ],
    "collections": [
        _unique("org_id name_key"),
        _unique("org_id slug_key"),
        *(_index(f"org_id {order} _id") for order in _COLLECTION_ORDERS.split()),
    ],
    "collection_thumbnails": [_index("org_id")],
    "profiles": [
        _index(f"org_id {it} _id") for it in ("modified", "created", "name", "first_origin")
    ],
    "profile_logins": [_index("org_id")],
    "run_sessions": [_index("org_id run_id")],
    "item_tallies": [_index("org_id state")],
    "intakes": [_index("org_id")],
    "files": [_unique("org_id item_id name")],
    "runs": [
        _unique("workflow_id", {"active": True, "workflow_id": {"$type": "binData"}}),
        _unique("subject_id", {"active": True, "kind": "qa"}),
        _index("driven", partialFilterExpression={"driven": True}),
        _unique("org_id slot", {"slot": {"$gte": 0}}),
        _index("org_id active"),
        _index("org_id item_id"),
    ],
    "ledger": [_index("run_id outcome order")],
    "comparisons": [_index("org_id key"), _EXPIRING],
    "page_changes": [_index("org_id comparison_id kind order"), _EXPIRING],
    "tracked_pages": [_index("org_id"), _EXPIRING],
    "tracking_verdicts": [_index("org_id"), _EXPIRING],
    "extractions": [_index("org_id is_active"), _EXPIRING],
    "extraction_results": [_unique("org_id extraction_id position"), _EXPIRING],
    "segments": [_unique("run_id sequence")],
    "workers": [_index("run_id")],
    "host_grants": [_index("holders.worker"), _index("holders.run"), _EXPIRING],
    "log_lines": [_index("org_id item_id timestamp _id")],
    "pages": [_index(f"org_id item_id {order}") for order in _PAGE_ORDERS],
    "jobs": [_index("org_id status created")],
    "job_documents": [_unique("org_id job_id order"), _index("org_id job_id likeness")],
    "job_failures": [_index("org_id job_id _id")],
    "job_urls": [_unique("org_id job_id place")],
    "tickets": [_index("org_id"), _EXPIRING],
    "document_texts": [_index("org_id item_id file_id order")],
    "tasks": [_index("kind due")],
    "row_claims": [_EXPIRING],
    "leases": [_index("holder"), _index("expires", expireAfterSeconds=3600)],
}

BY_ORG = [
    name for name, indexes in INDEXES.items() if any(keys[0][0] == "org_id" for keys, _ in indexes)
]
"""The collections from which one organisation's rows can be deleted by index."""
