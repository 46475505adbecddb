"""What this deployment may dial on a user's behalf."""

from urllib.parse import urlsplit

from crawlyard.actions.platform import Platform
from crawlyard.egress.connector import EgressPolicy


def egress_policy(platform: Platform) -> EgressPolicy:
    settings = platform.settings
    api = urlsplit(settings.internal_url)
    api_endpoint = (
        api.netloc if api.port else f"{api.netloc}:{443 if api.scheme == 'https' else 80}"
    )
    own = [api_endpoint, platform.objects.endpoint, *platform.database.endpoints]
    return EgressPolicy(
        allow_private=settings.allow_private,
        platform_endpoints=[*own, *settings.platform_endpoints],
        host_aliases=settings.host_aliases,
        extra_certificates=settings.ca_bundle.read_text() if settings.ca_bundle else None,
    )
