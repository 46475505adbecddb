"""Tasks that the first release queued, of the kinds that its kept data directory does not hold."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest

from crawlyard.domain.tasks.payloads import PAYLOADS
from crawlyard.domain.tasks.store import TaskStore

ID, THEN = uuid4(), datetime(2000, 1, 1, tzinfo=UTC)
INTAKE = {"id": "intake", "item_id": "upload", "is_replacement": True}
DETAILS = {
    "collect_job_slowly": {"id": str(ID)},
    "extract_url": {"id": ID, "position": 3},
    "read_documents": {"id": ID},
    "read_documents_slowly": {"id": ID},
    "drop_excluded": {"run_id": "crawl", "regex": "unwanted"},
    "recheck_file": {"id": ID},
    "drop_staged": {"key": f"{ID}/staged/document"},
    "describe_collection": {"id": ID, "version": 2},
    "send_mail": {"to": "a@example.com", "subject": "Hello", "text": "gAAAAA", "expires": THEN},
    "clear_intake": {"intake": {**INTAKE, "org_id": ID, "charged": 0, "closed": False}},
}


@pytest.mark.parametrize("kind", DETAILS)
async def test_a_task_of_the_first_release_is_claimed_with_its_details(database, kind):
    row = {"_id": ID, "kind": kind, "org_id": ID, "due": THEN, "claims": 1, "errors": 1}
    await database.named("tasks").insert({**row, "details": DETAILS[kind]})
    store = TaskStore(database)
    assert {it for it, count in (await store.kinds_due_in_all_orgs()).items() if count} == {kind}
    task = await store.claim_in_all_orgs(PAYLOADS[kind])
    expected = {"intake": INTAKE} if kind == "clear_intake" else DETAILS[kind]
    assert (task.details.model_dump(), task.claims, task.errors) == (expected, 2, 1)
    assert await store.claim_in_all_orgs(PAYLOADS[kind]) is None
