"""Sends a job's webhooks, one after another and in order."""

from dataclasses import dataclass
from typing import Any

import orjson
import structlog

from crawlyard.actions.egress import EgressRules
from crawlyard.actions.roles import Roles
from crawlyard.actions.webhooks import Webhooks
from crawlyard.clients.webhook import post_job_webhook
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.jobs.job import Job
from crawlyard.domain.jobs.results import ResultStore
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.tasks.payloads import SendJobEvents
from crawlyard.domain.tasks.store import Task, back_off
from crawlyard.protocol.job_options import JobEvent, Webhook
from crawlyard.settings import Settings
from crawlyard.urls.parse import split_login

IDLE_SECONDS = 0.5
_TYPES = {"crawl": "crawl", "batch": "batch_scrape"}
log = structlog.get_logger()


@dataclass
class JobEvents:
    _settings: Settings
    _items: ItemStore
    _job_results: ResultStore
    _jobs: JobStore
    _orgs: OrgStore
    _egress_rules: EgressRules
    _roles: Roles
    _webhooks: Webhooks

    async def send_job_events(self, task: Task[SendJobEvents]) -> float | None:
        """Sends the job's next event, and returns the seconds until it is to be called again.

        Once an event has used up its attempts, each later one gets a single try, until one arrives.
        """
        job = await self._jobs.find(task.org, task.details.id)
        org = await self._orgs.find(task.org)
        if job is None or org is None or (hook := self._jobs.secrets(job).webhook) is None:
            return None
        item = await self._items.find(job.org_id, job.id)
        if item is None or await self._roles.role_in(job.org_id, item.user_id) is None:
            return None  # The key that named the webhook has been revoked.
        sent = job.events_sent
        if sent and "page" not in hook.events:
            sent = max(sent, job.documents + 1)
        if sent > job.documents + 1:
            return None
        if sent > job.documents and job.is_active:
            return IDLE_SECONDS
        problem = await self._send(org, job, hook, sent)
        failures = job.failed_deliveries + 1 if problem else 0
        will_retry = 0 < failures < self._settings.webhook_attempts
        if problem and not will_retry:
            log.warning("a job's webhook was given up", job=job.id, reason=problem)
        await self._jobs.note_delivery(job, sent + (not will_retry), failures)
        return back_off(failures) if will_retry else 0

    async def _send(self, org: Org, job: Job, hook: Webhook, number: int) -> str | None:
        """Posts the event with this number if the webhook wants it, and returns any problem."""
        event: JobEvent = "completed" if job.status == "completed" else "failed"
        if number <= job.documents:
            event = "page" if number else "started"
        if event not in hook.events:
            return None
        body: dict[str, Any] = {
            "success": event != "failed",
            "type": f"{_TYPES[job.kind]}.{event}",
            "id": job.id,
            "webhookId": f"{job.id}/{number}",
            "data": await self._job_results.documents(job, number - 1, 1)
            if event == "page"
            else [],
            "metadata": hook.metadata,
        }
        if event == "failed":
            body["error"] = job.error or "The job was cancelled."
        url, login = split_login(hook.url)
        secret, policy = self._webhooks.webhook_secret(org), self._egress_rules.egress_policy()
        return await post_job_webhook(policy, url, login, secret, hook.headers, orjson.dumps(body))
