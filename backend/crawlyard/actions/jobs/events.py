"""Sends a job's webhooks, one after another and in order."""

from typing import Any

import orjson
import structlog

from crawlyard.actions.accounts.delegation import role_in
from crawlyard.actions.egress import egress_policy
from crawlyard.actions.platform import Platform
from crawlyard.actions.webhooks import webhook_secret
from crawlyard.clients.webhook import post_job_webhook
from crawlyard.domain.jobs.job import Job
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.tasks.store import Task, back_off
from crawlyard.protocol.job_options import JobEvent, Webhook
from crawlyard.urls.parse import split_login

IDLE_SECONDS = 0.5
_TYPES = {"crawl": "crawl", "batch": "batch_scrape"}
log = structlog.get_logger()


async def send_job_events(platform: Platform, task: Task) -> float | None:
    """Once one event has used up its attempts, each later one gets one, until one arrives."""
    job = await platform.jobs.find(task.org, task.details["id"])
    org = await platform.orgs.find(task.org)
    if job is None or org is None or (hook := platform.jobs.secrets(job).webhook) is None:
        return None
    item = await platform.items.find(job.org_id, job.id)
    if item is None or await role_in(platform, job.org_id, item.user_id) is None:
        return None  # The key that named the webhook has been revoked.
    sent = job.events_sent
    if sent and "page" not in hook.events:
        sent = max(sent, job.documents + 1)
    if sent > job.documents + 1:
        return None
    if sent > job.documents and job.is_active:
        return IDLE_SECONDS
    problem = await _send(platform, org, job, hook, sent)
    failures = job.failed_deliveries + 1 if problem else 0
    will_retry = 0 < failures < platform.settings.webhook_attempts
    if problem and not will_retry:
        log.warning("a job's webhook was given up", job=job.id, reason=problem)
    await platform.jobs.note_delivery(job, sent + (not will_retry), failures)
    return back_off(failures) if will_retry else 0


async def _send(platform: Platform, org: Org, job: Job, hook: Webhook, number: int) -> str | None:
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
        "data": await platform.job_results.documents(job, number - 1, 1) if event == "page" else [],
        "metadata": hook.metadata,
    }
    if event == "failed":
        body["error"] = job.error or "The job was cancelled."
    url, login = split_login(hook.url)
    secret, policy = webhook_secret(platform, org), egress_policy(platform)
    return await post_job_webhook(policy, url, login, secret, hook.headers, orjson.dumps(body))
