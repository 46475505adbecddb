"""Webhooks: set up, recorded in the transaction that causes them, and delivered by a task."""

from collections.abc import Mapping
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

import orjson

from crawlyard.actions.egress import egress_policy
from crawlyard.actions.items.file_links import ORGANISATION, file_out
from crawlyard.actions.platform import Platform
from crawlyard.clients.webhook import post_webhook
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.tasks.store import Task
from crawlyard.domain.webhooks.store import Event, Notification
from crawlyard.egress.guard import EgressGuard
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.states import SUCCESSFUL
from crawlyard.urls.parse import split_login


def webhook_secret(platform: Platform, org: Org) -> str:
    return platform.keys.sign("webhook-secret", f"{org.id} {org.webhook_secret_version}")


async def set_webhook_urls(
    platform: Platform, org: Org, urls: Mapping[str, str], origin: str
) -> None:
    plain, logins = {}, {}
    for event, given in urls.items():
        plain[event], login = split_login(given)
        refuse_private_literal(platform, event, plain[event])
        if login:
            logins[event] = platform.keys.encrypt(login)
        # Replies leave the password out, so a URL that comes back unchanged keeps it.
        elif plain[event] == org.webhook_urls.get(event) and event in org.webhook_logins:
            logins[event] = org.webhook_logins[event]
    await platform.orgs.update(org.id, webhook_urls=plain, webhook_logins=logins, origin=origin)


async def notify(platform: Platform, org_id: UUID, event: Event, **fields: Any) -> None:
    org = await platform.orgs.find(org_id)
    if org and event in org.webhook_urls:
        if "itemIds" in fields:
            path = f"/api/orgs/{org_id}/collections/{fields['collectionId']}/download"
            fields["downloadUrl"] = (platform.settings.public_url or org.origin or "").rstrip(
                "/"
            ) + path
        body = await _with_links(platform, org_id, {"event": event, "orgId": str(org_id), **fields})
        notification = Notification(org_id=org_id, event=event, body=body)
        await platform.notifications.add(notification)
        await platform.tasks.add(org_id, "send_webhook", id=notification.id, by_hand=False)


async def deliver_webhook(platform: Platform, task: Task) -> float | None:
    try:
        org = await platform.orgs.get(task.org)
        notification = await platform.notifications.get(org.id, task.details["id"])
    except NotFound:
        return None
    if notification.success and not task.details["by_hand"]:
        return None
    url, login = (it.get(notification.event) for it in (org.webhook_urls, org.webhook_logins))
    error: str | None = "This event no longer has a URL"
    if url:
        error = await post_webhook(
            egress_policy(platform),
            url,
            login and platform.keys.decrypt(login),
            webhook_secret(platform, org),
            str(notification.id),
            orjson.dumps(await _with_links(platform, org.id, notification.body)),
        )
    await platform.notifications.record_attempt(notification, error)
    tries_left = notification.attempts + 1 < platform.settings.webhook_attempts
    return task.back_off if error and url and tries_left and not task.details["by_hand"] else None


async def _with_links(platform: Platform, org_id: UUID, body: dict[str, Any]) -> dict[str, Any]:
    """Made anew for each attempt, because links expire."""
    if body["event"] not in ("crawlFinished", "uploadFinished", "qaAnalysisFinished"):
        return body
    files = (
        await platform.files.of_item(org_id, body.get("qaRunId", body["itemId"]))
        if body["state"] in SUCCESSFUL
        else []
    )
    return {
        **body,
        "resources": [file_out(platform, it, ORGANISATION).model_dump(mode="json") for it in files],
    }


def refuse_private_literal(platform: Platform, event: str, url: str) -> None:
    """An early answer where no look-up is needed. The guard decides at each delivery."""
    try:
        address = ip_address(urlsplit(url).hostname or "")
    except ValueError:
        return
    if reason := EgressGuard(platform.settings.allow_private).refusal(str(address), 0):
        raise Invalid("invalid_webhook_url", f"{event}: {reason}.")
