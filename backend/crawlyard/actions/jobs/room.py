"""Works out whether the storage quota has room for more of a job's documents."""

import math

from crawlyard.domain.jobs.job import Job
from crawlyard.domain.orgs.org import Org

GRACE_BYTES = 2**20
"""How far a job's documents may go over the quota.

Conversion lags behind capture, so a crawl that fills the quota has pages left to convert.
"""
NO_ROOM = "Not converted: the organisation's storage is used up. The archive has the page."
WAITING_FOR_ROOM = "The organisation's storage is used up. The job goes on once there is room."


class Room:
    """The bytes that one step of a job may store, and how many it has taken."""

    def __init__(self, org: Org, job: Job) -> None:
        left = org.storage_left()
        self._under_quota = math.inf if left is None else max(left, 0)
        self._allowed = self._under_quota + max(GRACE_BYTES - job.bytes_over_quota, 0)
        self._pauses = org.pause_on_quota and not job.cancel_asked
        self.taken = 0

    @property
    def must_wait(self) -> bool:
        """Whether the job is to wait for room, as its organisation's crawls do."""
        return self._pauses and not self._allowed

    @property
    def is_used_up(self) -> bool:
        """Whether pages are to be left out. A job that can wait ends its step, and then waits."""
        return not self._pauses and self.taken >= self._allowed

    @property
    def taken_over_quota(self) -> int:
        return int(max(self.taken - self._under_quota, 0))

    def take(self, size: int) -> None:
        self.taken += size


def out_of_room(job: Job) -> str:
    """The error of a job that has left pages out."""
    return (
        f"The organisation's storage is used up. Captured pages that were not converted: "
        f"{job.unconverted}. They are in the job's archive, and "
        f"/api/orgs/{job.org_id}/all-crawls/{job.id}/markdown.jsonl has their markdown."
    )
