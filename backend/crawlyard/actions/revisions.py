"""Changes a workflow, and keeps its earlier settings as a revision."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from crawlyard.clock import now
from crawlyard.domain.workflows.schedule import next_tick
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.domain.workflows.workflow import METADATA, Workflow


@dataclass(frozen=True)
class Changed:
    settings: bool
    metadata: bool


@dataclass
class WorkflowRevisions:
    _workflows: WorkflowStore

    async def revise(self, workflow: Workflow, user_id: UUID, wanted: dict[str, Any]) -> Changed:
        """Sets the wanted fields, and says whether settings or metadata changed.

        Call it in a transaction.
        """
        before = workflow.model_dump(by_alias=False)
        after = workflow.model_copy(update=wanted)
        changes = {k: v for k, v in after.model_dump(by_alias=False).items() if v != before[k]}
        changed = Changed(bool(changes.keys() - METADATA), bool(changes.keys() & METADATA))
        if changes.keys() & {"schedule", "schedule_timezone"}:
            changes["next_run"] = next_tick(after.schedule, after.schedule_timezone, now())
        if changes:
            changes |= {"rev": workflow.rev + 1, "modified": now(), "modified_by": user_id}
            await self._workflows.update(workflow.org_id, workflow.id, **changes)
        if changed.settings:
            await self._workflows.save_revision(workflow)
        return changed
