from typing import Annotated, Any, get_args
from uuid import UUID

from fastapi import Request
from pydantic import BeforeValidator, Field, create_model

from crawlyard.actions import webhooks
from crawlyard.api.access import Owner, ThePlatform
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.replies import Success, Updated
from crawlyard.api.routing import origin_asked, public_router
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


@router.post("/event-webhook-urls")
async def set_webhook_urls(
    body: WebhookUrls, member: Owner, request: Request, platform: ThePlatform
) -> WebhooksUpdated:
    """Replaces the whole set. The reply has the secret that signs each delivery."""
    urls = body.model_dump(exclude_none=True)
    member.audited.update(events=list(urls))
    await webhooks.set_webhook_urls(platform, member.org, urls, origin_asked(request))
    return WebhooksUpdated(secret=webhooks.webhook_secret(platform, member.org))


@router.get("/webhook-secret")
async def get_webhook_secret(member: Owner, platform: ThePlatform) -> WebhookSecret:
    return WebhookSecret(secret=webhooks.webhook_secret(platform, member.org))


@router.post("/webhook-secret")
async def replace_webhook_secret(member: Owner, platform: ThePlatform) -> WebhookSecret:
    await platform.orgs.count(member.org_id, {"webhook_secret_version": 1})
    return WebhookSecret(
        secret=webhooks.webhook_secret(platform, await platform.orgs.get(member.org_id))
    )


@router.get("/webhooks")
async def list_webhooks(
    member: Owner,
    window: Sorting,
    platform: ThePlatform,
    success: bool | None = None,
    event: str | None = None,
) -> Paged[NotificationOut]:
    found = await platform.notifications.page(member.org_id, success, event, window)
    return paged(map(NotificationOut.model_validate, found.entries), found.total, window)


@router.get("/webhooks/{notification_id}")
async def get_webhook(
    notification_id: UUID, member: Owner, platform: ThePlatform
) -> NotificationOut:
    return NotificationOut.model_validate(
        await platform.notifications.get(member.org_id, notification_id)
    )


@router.post("/webhooks/{notification_id}/retry")
async def retry_webhook(notification_id: UUID, member: Owner, platform: ThePlatform) -> Success:
    """Makes one more attempt."""
    await platform.notifications.get(member.org_id, notification_id)
    await platform.tasks.add(member.org_id, "send_webhook", id=notification_id, by_hand=True)
    return Success()
