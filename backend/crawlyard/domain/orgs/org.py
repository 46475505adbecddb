"""Describes an organisation: its settings, its quotas and what it has used of them."""

from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from pydantic import Field

from crawlyard.clock import now
from crawlyard.domain.orgs.quotas import Quotas, TimeAccount
from crawlyard.errors import Forbidden
from crawlyard.protocol.wire import Timestamp, WireModel
from crawlyard.storage.records import Record


class QuotaUpdate(WireModel):
    modified: Timestamp
    update: Quotas


class Org(Record):
    id: UUID = Field(default_factory=uuid4)
    name: str
    slug: str
    default: bool = False
    created: datetime = Field(default_factory=now)

    origin: str | None = None
    read_only: bool = False
    read_only_reason: str | None = None
    enable_public_profile: bool = False
    public_description: str | None = None
    public_url: str | None = None
    crawling_defaults: dict[str, Any] | None = None

    webhook_urls: dict[str, str] = {}
    webhook_logins: dict[str, str] = {}
    """Encrypted `user:password`, by event."""
    webhook_secret_version: int = 0

    quotas: Quotas = Quotas()
    quota_updates: list[QuotaUpdate] = []
    pause_on_quota: bool = False
    time: TimeAccount = TimeAccount()

    bytes_stored: int = 0
    bytes_stored_crawls: int = 0
    bytes_stored_uploads: int = 0
    bytes_stored_thumbnails: int = 0
    bytes_stored_seed_files: int = 0
    bytes_stored_profiles: int = 0
    bytes_stored_jobs: int = 0
    successful_crawls: int = 0
    successful_uploads: int = 0
    successful_pages: int = 0
    crawls_listed: int = 0
    """Crawls in any state. Counting them for each list would take longer than the list."""

    def storage_left(self, unsealed: int = 0) -> int | None:
        """The bytes that are left under the storage quota, or None if there is no quota."""
        quota = self.quotas.storage_quota
        return quota - self.bytes_stored - unsealed if quota else None

    @property
    def storage_quota_reached(self) -> bool:
        return (left := self.storage_left()) is not None and left <= 0

    @property
    def exec_minutes_quota_reached(self) -> bool:
        return self.time.seconds_left(self.quotas, now()) == 0

    def read_only_refusal(self) -> Forbidden:
        reason = f" {self.read_only_reason}" if self.read_only_reason else ""
        return Forbidden("org_set_to_read_only", f"The organisation is read-only.{reason}")

    def refusal_to_write(self, *, uses_time: bool = True) -> Forbidden | None:
        """The reason why the organisation may store nothing more, if there is one."""
        if self.read_only:
            return self.read_only_refusal()
        if self.storage_quota_reached:
            return Forbidden("storage_quota_reached", "The organisation's storage is used up.")
        if uses_time and self.exec_minutes_quota_reached:
            return Forbidden(
                "exec_minutes_quota_reached", "The organisation's minutes are used up."
            )
        return None
