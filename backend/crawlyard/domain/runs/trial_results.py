"""Keeps what a trial run found, which is all that is left of it once it has ended."""

from pydantic import Field

from crawlyard.domain.runs.run import Run
from crawlyard.protocol.wire import WireModel
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import setting
from crawlyard.storage.schema import CollectionSchema, Owner

TRIAL_RESULTS = CollectionSchema("trial_results", owner=Owner.run("_id"), exported=False)


class SitePart(WireModel):
    """A host, or the pages of one pattern."""

    name: str
    pages: int
    """Those that a crawl would take, whether or not the trial came to them."""
    visited: int
    size: int = Field(alias="bytes")
    """Of the visited pages. A host's includes its images and other resources."""
    examples: list[str]
    exclusion: str | None
    """A regex for `config.exclude` that leaves these pages out."""


class TrialHost(SitePart):
    resources: int
    out_of_scope: int
    """Links to it that a crawl would not follow."""


class TrialType(WireModel):
    name: str
    count: int
    size: int = Field(alias="bytes")


class TrialTrap(WireModel):
    pattern: str
    why: str
    count: int
    examples: list[str]
    ends_by_itself: bool
    """A crawl leaves these URLs out without being told to."""
    exclusion: str | None


class TrialResult(WireModel):
    """Each list has its largest entries only, and a page may fit several patterns."""

    summary: str
    saw_whole_site: bool
    pages: int
    visited: int
    failed: int
    size: int = Field(alias="bytes")
    skipped: dict[str, int]
    """Links that a crawl would not follow, by reason."""
    hosts: list[TrialHost]
    types: list[TrialType]
    patterns: list[SitePart]
    traps: list[TrialTrap]


class TrialResultStore:
    def __init__(self, database: Database) -> None:
        self._results = database[TRIAL_RESULTS]

    async def save(self, run: Run, result: TrialResult) -> None:
        where = {"_id": run.id, "org_id": run.org_id}
        await self._results.update(where, setting(result=result), upsert=True)

    async def find(self, run: Run) -> TrialResult | None:
        row = await self._results.find_one({"_id": run.id, "org_id": run.org_id})
        return TrialResult.model_validate(row["result"]) if row else None
