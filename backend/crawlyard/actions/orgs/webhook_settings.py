"""Lets owners set up an organisation's webhooks, and see and repeat their deliveries."""

from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.egress import EgressRules
from crawlyard.actions.webhooks import Webhooks
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.tasks.payloads import SendWebhook
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.webhooks.store import Notification, NotificationStore
from crawlyard.keys import Keys
from crawlyard.storage.records import Listing, Window
from crawlyard.urls.parse import split_login


@dataclass
class WebhookSettings:
    _keys: Keys
    _notifications: NotificationStore
    _orgs: OrgStore
    _tasks: TaskStore
    _audit: AuditLog
    _egress_rules: EgressRules
    _webhooks: Webhooks

    async def set_urls(self, actor: Actor, urls: Mapping[str, str], origin: str) -> None:
        """Replaces the URL of every event. Links begin with `origin` if no public URL is set."""
        actor.require(Role.OWNER)
        org, plain, logins = actor.org, {}, {}
        for event, given in urls.items():
            plain[event], login = split_login(given)
            self._egress_rules.refuse_private_literal(event, plain[event])
            if login:
                logins[event] = self._keys.encrypt(login)
            # Replies leave the password out, so a URL that comes back unchanged keeps it.
            elif plain[event] == org.webhook_urls.get(event) and event in org.webhook_logins:
                logins[event] = org.webhook_logins[event]

        async def write() -> None:
            await self._orgs.update(
                org.id, webhook_urls=plain, webhook_logins=logins, origin=origin
            )

        await self._audit.change(actor, "set_webhook_urls", write, events=list(urls))

    async def secret(self, actor: Actor) -> str:
        """The secret that signs each delivery."""
        actor.require(Role.OWNER)
        return self._webhooks.webhook_secret(actor.org)

    async def replace_secret(self, actor: Actor) -> str:
        actor.require(Role.OWNER)

        async def write() -> str:
            await self._orgs.count(actor.org_id, {"webhook_secret_version": 1})
            return self._webhooks.webhook_secret(await self._orgs.get(actor.org_id))

        return await self._audit.change(actor, "replace_webhook_secret", write)

    async def deliveries(
        self, actor: Actor, window: Window, success: bool | None, event: str | None
    ) -> Listing[Notification]:
        actor.require(Role.OWNER)
        return await self._notifications.page(actor.org_id, success, event, window)

    async def delivery(self, actor: Actor, notification_id: UUID) -> Notification:
        actor.require(Role.OWNER)
        return await self._notifications.get(actor.org_id, notification_id)

    async def retry(self, actor: Actor, notification_id: UUID) -> None:
        """Makes one more attempt at a delivery, even at one that succeeded."""
        actor.require(Role.OWNER)

        async def write() -> None:
            await self._notifications.get(actor.org_id, notification_id)
            await self._tasks.add(actor.org_id, SendWebhook(id=notification_id, by_hand=True))

        await self._audit.change(actor, "retry_webhook", write, notification_id=notification_id)
