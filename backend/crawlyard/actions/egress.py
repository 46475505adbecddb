"""What this deployment may dial on a user's behalf."""

from urllib.parse import urlsplit

from crawlyard.actions.platform import Platform
from crawlyard.egress.connector import EgressPolicy


def egress_policy(platform: Platform, *, verifies_tls: bool = True) -> EgressPolicy:
    settings = platform.settings
    urls = (settings.internal_url, settings.search_url, settings.scraper_url)
    roles = [_endpoint(url) for url in urls if url]
    own = [*roles, platform.objects.endpoint, *platform.database.endpoints]
    return EgressPolicy(
        allow_private=settings.allow_private,
        platform_endpoints=[*own, *settings.platform_endpoints],
        host_aliases=settings.host_aliases,
        extra_certificates=settings.ca_bundle.read_text() if settings.ca_bundle else None,
        verifies_tls=verifies_tls,
    )


def _endpoint(url: str) -> str:
    parts = urlsplit(url)
    default_port = 443 if parts.scheme == "https" else 80
    return parts.netloc if parts.port else f"{parts.netloc}:{default_port}"
