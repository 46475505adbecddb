"""What a run can ask of this deployment: a browser, a crawler channel, a proxy."""

from crawlyard.actions.platform import Platform
from crawlyard.capture.browser.program import ADVICE
from crawlyard.errors import CrawlyardError, Invalid, NotFound


def renderers(platform: Platform) -> list[str]:
    return ["auto", "browser", "http"] if platform.browser else ["auto", "http"]


def lacking(
    platform: Platform, renderer: str | None, channel: str | None, proxy_id: str | None
) -> CrawlyardError | None:
    channels, proxies = platform.settings.channel_images, platform.settings.proxy_pools
    if renderer and renderer not in renderers(platform):
        offered = " or ".join(renderers(platform))
        message = f"config.renderer: {renderer} is not available. Use {offered}, or {ADVICE}."
        return Invalid("renderer_unavailable", message)
    if channel and channel not in channels:
        return NotFound(
            "crawler_not_found", f"crawlerChannel must be one of: {', '.join(channels)}."
        )
    if proxy_id and proxy_id not in proxies:
        return NotFound(
            "proxy_not_found", f"proxyId must be one of: {', '.join(proxies) or 'none'}."
        )
    return None


def require(
    platform: Platform,
    renderer: str | None,
    channel: str | None = None,
    proxy_id: str | None = None,
) -> None:
    if error := lacking(platform, renderer, channel, proxy_id):
        raise error
