from uuid import UUID

from crawlyard.domain.workflows.workflow import LastCrawl, Workflow
from crawlyard.errors import NotFound
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import setting


def workflow_not_found() -> NotFound:
    return NotFound("crawl_config_not_found", "There is no such workflow.")


class WorkflowStore:
    def __init__(self, database: Database) -> None:
        self._workflows = database["workflows"]

    async def add(self, workflow: Workflow) -> None:
        await self._workflows.insert(workflow.to_row())

    async def get(self, org_id: UUID, workflow_id: UUID) -> Workflow:
        row = await self._workflows.find_one({"_id": workflow_id, "org_id": org_id})
        if row is None:
            raise workflow_not_found()
        return Workflow.from_row(row)

    async def count(self, org_id: UUID, workflow_id: UUID, **changes: int) -> None:
        await self._workflows.update({"_id": workflow_id, "org_id": org_id}, {"$inc": changes})

    async def set_last_crawl(self, org_id: UUID, workflow_id: UUID, last: LastCrawl | None) -> None:
        where = {"_id": workflow_id, "org_id": org_id}
        await self._workflows.update(where, setting(last_crawl=last))
