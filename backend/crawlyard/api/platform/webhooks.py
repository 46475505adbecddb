from typing import Annotated, Any, get_args
from uuid import UUID

from fastapi import Request
from pydantic import BeforeValidator, Field, create_model

from crawlyard.actions.webhooks import Webhooks
from crawlyard.api.access import Owner
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.replies import Success, Updated
from crawlyard.api.routing import origin_asked, public_router
from crawlyard.api.services import Use
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.webhooks.store import Event, NotificationStore
from crawlyard.protocol.wire import HttpUrl, Timestamp, WireModel

router = public_router("webhooks", "/orgs/{oid}")
_OptionalUrl = Annotated[HttpUrl | None, BeforeValidator(lambda url: None if url == "" else url)]
_URL_FIELDS: dict[str, Any] = dict.fromkeys(get_args(Event), (_OptionalUrl, None))
WebhookUrls: Any = create_model("WebhookUrls", **_URL_FIELDS)


class WebhookSecret(WireModel):
    secret: str


class WebhooksUpdated(Updated, WebhookSecret):
    pass


class NotificationOut(WireModel):
    id: UUID
    event: str
    org_id: UUID = Field(alias="oid")
    body: dict[str, Any]
    success: bool
    attempts: int
    created: Timestamp
    last_attempted: Timestamp | None
    last_error: str | None


@router.post("/event-webhook-urls")
async def set_webhook_urls(
    body: WebhookUrls, actor: Owner, request: Request, webhooks: Use[Webhooks]
) -> WebhooksUpdated:
    """Replaces the whole set. The reply has the secret that signs each delivery."""
    urls = body.model_dump(exclude_none=True)
    actor.audited.update(events=list(urls))
    await webhooks.set_webhook_urls(actor.org, urls, origin_asked(request))
    return WebhooksUpdated(secret=webhooks.webhook_secret(actor.org))


@router.get("/webhook-secret")
async def get_webhook_secret(actor: Owner, webhooks: Use[Webhooks]) -> WebhookSecret:
    return WebhookSecret(secret=webhooks.webhook_secret(actor.org))


@router.post("/webhook-secret")
async def replace_webhook_secret(
    actor: Owner, org_store: Use[OrgStore], webhooks: Use[Webhooks]
) -> WebhookSecret:
    await org_store.count(actor.org_id, {"webhook_secret_version": 1})
    return WebhookSecret(secret=webhooks.webhook_secret(await org_store.get(actor.org_id)))


@router.get("/webhooks")
async def list_webhooks(
    actor: Owner,
    window: Sorting,
    notification_store: Use[NotificationStore],
    success: bool | None = None,
    event: str | None = None,
) -> Paged[NotificationOut]:
    found = await notification_store.page(actor.org_id, success, event, window)
    return paged(map(NotificationOut.model_validate, found.entries), found.total, window)


@router.get("/webhooks/{notification_id}")
async def get_webhook(
    notification_id: UUID, actor: Owner, notification_store: Use[NotificationStore]
) -> NotificationOut:
    return NotificationOut.model_validate(
        await notification_store.get(actor.org_id, notification_id)
    )


@router.post("/webhooks/{notification_id}/retry")
async def retry_webhook(
    notification_id: UUID,
    actor: Owner,
    notification_store: Use[NotificationStore],
    task_store: Use[TaskStore],
) -> Success:
    """Makes one more attempt."""
    await notification_store.get(actor.org_id, notification_id)
    await task_store.add(actor.org_id, "send_webhook", id=notification_id, by_hand=True)
    return Success()
