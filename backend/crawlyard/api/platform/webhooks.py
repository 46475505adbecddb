"""Routes for setting up webhooks, and for seeing and repeating their deliveries."""

from typing import Annotated, Any, get_args
from uuid import UUID

from fastapi import Request
from pydantic import BeforeValidator, Field, create_model

from crawlyard.actions.orgs.webhook_settings import WebhookSettings
from crawlyard.api.access import Owner
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.replies import Success, Updated
from crawlyard.api.routing import origin_asked, public_router
from crawlyard.api.services import Use
from crawlyard.domain.webhooks.store import Event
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
    last_status: int | None


@router.post("/event-webhook-urls")
async def set_webhook_urls(
    body: WebhookUrls, actor: Owner, request: Request, webhooks: Use[WebhookSettings]
) -> WebhooksUpdated:
    """Replaces the whole set. The reply has the secret that signs each delivery."""
    await webhooks.set_urls(actor, body.model_dump(exclude_none=True), origin_asked(request))
    return WebhooksUpdated(secret=await webhooks.secret(actor))


@router.get("/webhook-secret")
async def get_webhook_secret(actor: Owner, webhooks: Use[WebhookSettings]) -> WebhookSecret:
    return WebhookSecret(secret=await webhooks.secret(actor))


@router.post("/webhook-secret")
async def replace_webhook_secret(actor: Owner, webhooks: Use[WebhookSettings]) -> WebhookSecret:
    return WebhookSecret(secret=await webhooks.replace_secret(actor))


@router.get("/webhooks")
async def list_webhooks(
    actor: Owner,
    window: Sorting,
    webhooks: Use[WebhookSettings],
    success: bool | None = None,
    event: str | None = None,
) -> Paged[NotificationOut]:
    found = await webhooks.deliveries(actor, window, success, event)
    return paged(map(NotificationOut.model_validate, found.entries), found.total, window)


@router.get("/webhooks/{notification_id}")
async def get_webhook(
    notification_id: UUID, actor: Owner, webhooks: Use[WebhookSettings]
) -> NotificationOut:
    return NotificationOut.model_validate(await webhooks.delivery(actor, notification_id))


@router.post("/webhooks/{notification_id}/retry")
async def retry_webhook(
    notification_id: UUID, actor: Owner, webhooks: Use[WebhookSettings]
) -> Success:
    """Makes one more attempt."""
    await webhooks.retry(actor, notification_id)
    return Success()
