"""Runs as the first release stored them, in each kind."""

from uuid import uuid4

from crawlyard.actions.kinds import find_kinds
from crawlyard.clock import now
from crawlyard.domain.runs.run import Run
from crawlyard.storage.migrations.run_details import give_runs_details
from tests.support.services import with_only

ORG, WORKFLOW, USER, PROFILE = (uuid4() for _ in range(4))
USED = now().replace(microsecond=0)
BLANKS = dict.fromkeys(["workflow_id", "subject_id", "user_id", "start_url", "pinged"])
OLD = {
    "crawl": {"kind": "crawl", "workflow_id": WORKFLOW, "state": "paused", "driven": False},
    "job": {"kind": "crawl", "state": "running"},
    "patch": {"kind": "patch", "state": "complete", "active": False, "driven": False},
    "qa": {"kind": "qa", "subject_id": "crawl"},
    "profile_browser": {"kind": "browser", "user_id": USER, "start_url": "x", "pinged": USED},
}
OWN_FIELDS = {
    "crawl": {"workflow_id": WORKFLOW},
    "patch": {"retries_failed": True, "retries_incomplete": False, "missed_up_to": 0},
    "qa": {"crawl_id": "crawl"},
    "profile_browser": {
        "user_id": USER,
        "start_url": "x",
        "base_profile_id": PROFILE,
        "last_used": USED,
    },
}


async def test_each_run_becomes_what_its_kind_would_store_now(database):
    runs = database.named("runs")
    common = {"org_id": ORG, "item_id": "crawl", "config": {}, "profile_id": PROFILE, **BLANKS}
    await runs.insert_many([{"_id": tag, "driven": True, **common, **OLD[tag]} for tag in OLD])
    for _ in range(2):
        await give_runs_details(database)

    kinds = {it.details_model.tag(): with_only(it) for it in find_kinds()}
    for tag, old in OLD.items():
        row, kind = await runs.find_one({"_id": tag}), kinds[tag]
        assert row.keys() - Run.model_fields.keys() == {"_id"}
        run = Run.from_row(row)
        assert dict(kind.details_model.of(run)) == {"kind": tag, **OWN_FIELDS.get(tag, {})}
        assert (run.takes_slot, run.charges_storage) == (kind.takes_slot, kind.charges_storage)
        exclusivity = kind.exclusivity(run)
        assert run.exclusive_key == (exclusivity and exclusivity.key)
        assert run.needs_controller == old.get("driven", True)
        assert run.state == old.get("state", "starting")
        assert run.profile_id == (None if tag == "profile_browser" else PROFILE)
