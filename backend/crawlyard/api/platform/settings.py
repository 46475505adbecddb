"""The route that tells anyone what this deployment offers and allows."""

from crawlyard.actions.capabilities import Capabilities
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.config import DEFAULT_BEHAVIOR_TIMEOUT, DEFAULT_PAGE_TIMEOUT
from crawlyard.protocol.wire import WireModel
from crawlyard.settings import Settings

router = public_router("settings")


class SettingsOut(WireModel):
    registration_enabled: bool
    jwt_token_lifetime: int
    default_behavior_time_seconds: int = DEFAULT_BEHAVIOR_TIMEOUT
    default_page_load_time_seconds: int = DEFAULT_PAGE_TIMEOUT
    max_pages_per_crawl: int
    num_browsers: int = 2
    max_scale: int
    billing_enabled: bool = False
    sign_up_url: str = ""
    sales_email: str = ""
    support_email: str = ""
    sends_mail: bool
    renderers: list[str]


@router.get("/settings")
async def get_settings(settings: Use[Settings], capabilities: Use[Capabilities]) -> SettingsOut:
    return SettingsOut(
        registration_enabled=settings.registration_enabled,
        jwt_token_lifetime=settings.token_lifetime_minutes * 60,
        max_pages_per_crawl=settings.max_pages_per_crawl,
        sends_mail=settings.smtp_url is not None,
        max_scale=settings.max_scale,
        renderers=capabilities.renderers(),
    )
