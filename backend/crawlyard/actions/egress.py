"""Says what this deployment may dial on a user's behalf."""

from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from crawlyard.egress.connector import EgressPolicy
from crawlyard.egress.guard import EgressGuard
from crawlyard.errors import Invalid
from crawlyard.settings import Settings
from crawlyard.storage.locations import Storages
from crawlyard.storage.mongo import Database


@dataclass
class EgressRules:
    _database: Database
    _settings: Settings
    _storages: Storages

    def egress_policy(self, *, verifies_tls: bool = True) -> EgressPolicy:
        settings = self._settings
        urls = (settings.internal_url, settings.search_url, settings.scraper_url)
        roles = [_endpoint(url) for url in urls if url]
        own = [*roles, *(it.endpoint for it in self._storages), *self._database.endpoints]
        return EgressPolicy(
            allow_private=settings.allow_private,
            platform_endpoints=[*own, *settings.platform_endpoints],
            host_aliases=settings.host_aliases,
            extra_certificates=settings.ca_bundle.read_text() if settings.ca_bundle else None,
            verifies_tls=verifies_tls,
        )

    def refuse_private_literal(self, event: str, url: str) -> None:
        """An early answer where no look-up is needed. The guard decides at each delivery."""
        try:
            address = ip_address(urlsplit(url).hostname or "")
        except ValueError:
            return
        if reason := EgressGuard(self._settings.allow_private).refusal(str(address), 0):
            raise Invalid("invalid_webhook_url", f"{event}: {reason}.")


def _endpoint(url: str) -> str:
    parts = urlsplit(url)
    default_port = 443 if parts.scheme == "https" else 80
    return parts.netloc if parts.port else f"{parts.netloc}:{default_port}"
