"""Moves what only one kind of run has into `details`, and tells scrape jobs from crawls."""

from crawlyard.storage.migrations.batches import rewrite_rows
from crawlyard.storage.mongo import Database, Row

_OLD_FIELDS = ("kind", "workflow_id", "subject_id", "user_id", "start_url", "pinged", "driven")


async def give_runs_details(database: Database) -> None:
    await rewrite_rows(
        database.named("runs"),
        {"details": {"$exists": False}},
        _update,
        fields=[*_OLD_FIELDS, "profile_id"],
    )


def _update(run: Row) -> Row:
    kind = run["kind"]
    fields = {
        "needs_controller": run["driven"],
        "takes_slot": kind != "browser",
        "charges_storage": kind != "qa",
        "exclusive_key": None,
    }
    if kind == "browser":
        fields["profile_id"] = None
        fields["details"] = {
            "kind": "profile_browser",
            "user_id": run["user_id"],
            "start_url": run["start_url"],
            "base_profile_id": run["profile_id"],
            "last_used": run["pinged"],
        }
    elif kind == "qa":
        fields["details"] = {"kind": "qa", "crawl_id": run["subject_id"]}
        fields["exclusive_key"] = f"qa/{run['subject_id']}"
    elif kind == "patch":
        fields["details"] = {"kind": "patch"}
    elif run["workflow_id"] is None:
        fields["details"] = {"kind": "job"}
    else:
        fields["details"] = {"kind": "crawl", "workflow_id": run["workflow_id"]}
        fields["exclusive_key"] = f"workflow/{run['workflow_id']}"
    return {"$set": fields, "$unset": dict.fromkeys(_OLD_FIELDS, "")}
