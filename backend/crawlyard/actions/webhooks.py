"""Records an event for its webhook in the transaction that causes it, and delivers it later."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

import orjson

from crawlyard.actions.egress import EgressRules
from crawlyard.actions.files.links import ORGANISATION, FileLinks
from crawlyard.clients.webhook import NotDelivered, post_webhook
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.tasks.payloads import SendWebhook
from crawlyard.domain.tasks.store import Task, TaskStore
from crawlyard.domain.webhooks.store import Event, Notification, NotificationStore
from crawlyard.errors import NotFound
from crawlyard.keys import Keys
from crawlyard.protocol.states import SUCCESSFUL
from crawlyard.settings import Settings


@dataclass
class Webhooks:
    _keys: Keys
    _settings: Settings
    _files: FileStore
    _notifications: NotificationStore
    _orgs: OrgStore
    _tasks: TaskStore
    _egress_rules: EgressRules
    _file_links: FileLinks

    def webhook_secret(self, org: Org) -> str:
        return self._keys.sign("webhook-secret", f"{org.id} {org.webhook_secret_version}")

    async def notify(self, org_id: UUID, event: Event, **fields: Any) -> None:
        org = await self._orgs.find(org_id)
        if org and event in org.webhook_urls:
            if "itemIds" in fields:
                path = f"/api/orgs/{org_id}/collections/{fields['collectionId']}/download"
                origin = self._settings.public_url or org.origin or ""
                fields["downloadUrl"] = origin.rstrip("/") + path
            body = await self._with_links(org_id, {"event": event, "orgId": str(org_id), **fields})
            notification = Notification(org_id=org_id, event=event, body=body)
            await self._notifications.add(notification)
            await self._tasks.add(org_id, SendWebhook(id=notification.id, by_hand=False))

    async def deliver_webhook(self, task: Task[SendWebhook]) -> float | None:
        try:
            org = await self._orgs.get(task.org)
            notification = await self._notifications.get(org.id, task.details.id)
        except NotFound:
            return None
        if notification.success and not task.details.by_hand:
            return None
        url, login = (it.get(notification.event) for it in (org.webhook_urls, org.webhook_logins))
        error: NotDelivered | None = NotDelivered("This event no longer has a URL")
        if url:
            error = await post_webhook(
                self._egress_rules.egress_policy(),
                url,
                login and self._keys.decrypt(login),
                self.webhook_secret(org),
                str(notification.id),
                orjson.dumps(await self._with_links(org.id, notification.body)),
            )
        reason, status = (error.reason, error.status) if error else (None, None)
        await self._notifications.record_attempt(notification, reason, status)
        tries_left = notification.attempts + 1 < self._settings.webhook_attempts
        return task.back_off if error and url and tries_left and not task.details.by_hand else None

    async def _with_links(self, org_id: UUID, body: dict[str, Any]) -> dict[str, Any]:
        """Adds links to the item's files, anew for each attempt because they expire."""
        if body["event"] not in ("crawlFinished", "uploadFinished", "qaAnalysisFinished"):
            return body
        files = (
            await self._files.of_item(org_id, body.get("qaRunId", body["itemId"]))
            if body["state"] in SUCCESSFUL
            else []
        )
        return {
            **body,
            "resources": [
                self._file_links.file_out(it, ORGANISATION).model_dump(mode="json") for it in files
            ],
        }
