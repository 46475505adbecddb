"""The states of a run, under the names that clients know."""

from enum import StrEnum


class State(StrEnum):
    STARTING = "starting"
    WAITING_CAPACITY = "waiting_capacity"
    WAITING_ORG_LIMIT = "waiting_org_limit"

    PAUSED = "paused"
    PAUSED_STORAGE_QUOTA = "paused_storage_quota_reached"
    PAUSED_TIME_QUOTA = "paused_time_quota_reached"
    PAUSED_READ_ONLY = "paused_org_readonly"

    PAUSED_BLOCKED = "paused_rate_limit_time_reached"
    RUNNING = "running"
    PENDING_WAIT = "pending-wait"
    GENERATE_WACZ = "generate-wacz"
    UPLOADING_WACZ = "uploading-wacz"

    COMPLETE = "complete"
    STOPPED_BY_USER = "stopped_by_user"
    STOPPED_STORAGE_QUOTA = "stopped_storage_quota_reached"
    STOPPED_TIME_QUOTA = "stopped_time_quota_reached"
    STOPPED_READ_ONLY = "stopped_org_readonly"

    CANCELED = "canceled"
    FAILED = "failed"
    FAILED_NOT_LOGGED_IN = "failed_not_logged_in"
    SKIPPED_STORAGE_QUOTA = "skipped_storage_quota_reached"
    SKIPPED_TIME_QUOTA = "skipped_time_quota_reached"
    SKIPPED_READ_ONLY = "skipped_org_readonly"
    SKIPPED_LAST_PAUSED = "skipped_last_crawl_paused"
    SKIPPED_LAST_RUNNING = "skipped_last_crawl_running"


def _named(*prefixes: str) -> frozenset[State]:
    return frozenset(state for state in State if state.startswith(prefixes))


PAUSED = _named("paused")
WAITING = _named("starting", "waiting") | PAUSED
RUNNING = _named("running", "pending-wait", "generate-wacz", "uploading-wacz")
ACTIVE = WAITING | RUNNING
SUCCESSFUL = _named("complete", "stopped")
FAILED = _named("canceled", "failed", "skipped")
FINAL = SUCCESSFUL | FAILED
OVERLAPPED = _named("skipped_last_crawl")
"""Skipped because an earlier crawl was under way, which stays its workflow's last crawl."""
NEVER_TAKEN = frozenset(
    {
        "waiting_dedupe_index",
        "rate-limited",
        "stopped_pause_expired",
        "processing-upload",
    }
)
"""Browsertrix has these, so its clients name them in filters."""
