"""Describes an organisation's quotas, and how worker time is drawn from them."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from crawlyard.protocol.wire import Count, StrictModel, WireModel

Allowance = Annotated[int, Field(ge=0, le=10**9)]
ByMonth = dict[str, int]


def month_of(moment: datetime) -> str:
    return f"{moment:%Y-%m}"


class Quotas(WireModel):
    """0 means no limit, or nothing granted."""

    storage_quota: Count = 0
    max_exec_minutes_per_month: Allowance = 0
    max_concurrent_crawls: Allowance = 0
    max_pages_per_crawl: Allowance = 0
    extra_exec_minutes: Allowance = 0
    gifted_exec_minutes: Allowance = 0

    @property
    def limits_time(self) -> bool:
        return any(
            (self.max_exec_minutes_per_month, self.extra_exec_minutes, self.gifted_exec_minutes)
        )


class QuotaChange(StrictModel):
    """A quota that is left out, or null, stays as it is. 0 lifts it."""

    storage_quota: Count | None = None
    max_exec_minutes_per_month: Allowance | None = None
    max_concurrent_crawls: Allowance | None = None
    max_pages_per_crawl: Allowance | None = None
    extra_exec_minutes: Allowance | None = None
    gifted_exec_minutes: Allowance | None = None

    def applied_to(self, quotas: Quotas) -> Quotas:
        return Quotas.model_validate(quotas.model_dump() | self.model_dump(exclude_none=True))


class TimeAccount(BaseModel):
    usage: ByMonth = {}
    """Wall-clock seconds of successful crawls. Not charged."""
    crawl_exec_seconds: ByMonth = {}
    qa_usage: ByMonth = {}
    qa_crawl_exec_seconds: ByMonth = {}
    monthly_exec_seconds: ByMonth = {}
    gifted_exec_seconds: ByMonth = {}
    extra_exec_seconds: ByMonth = {}
    gifted_exec_seconds_available: int = 0
    extra_exec_seconds_available: int = 0

    def seconds_left(self, quotas: Quotas, moment: datetime) -> int | None:
        """The worker seconds that are left, or None if time is not limited."""
        if not quotas.limits_time:
            return None
        balances = self.gifted_exec_seconds_available + self.extra_exec_seconds_available
        return self._monthly_left(quotas, month_of(moment)) + balances

    def charged(
        self, quotas: Quotas, moment: datetime, seconds: int, *, for_qa: bool = False
    ) -> "TimeAccount":
        """Draws seconds from the monthly allowance, then the gifted, then the extra.

        What runs over is not owed.
        """
        account, month = self.model_copy(deep=True), month_of(moment)
        owed = 0 if for_qa else seconds
        monthly = min(owed, self._monthly_left(quotas, month))
        gifted = min(owed - monthly, self.gifted_exec_seconds_available)
        extra = min(owed - monthly - gifted, self.extra_exec_seconds_available)
        account.gifted_exec_seconds_available -= gifted
        account.extra_exec_seconds_available -= extra
        for by_month, drawn in (
            (account.qa_crawl_exec_seconds if for_qa else account.crawl_exec_seconds, seconds),
            (account.monthly_exec_seconds, monthly),
            (account.gifted_exec_seconds, gifted),
            (account.extra_exec_seconds, extra),
        ):
            if drawn:
                by_month[month] = by_month.get(month, 0) + drawn
        return account

    def regranted(self, old: Quotas, new: Quotas) -> "TimeAccount":
        gifted = 60 * (new.gifted_exec_minutes - old.gifted_exec_minutes)
        extra = 60 * (new.extra_exec_minutes - old.extra_exec_minutes)
        return self.model_copy(
            update={
                "gifted_exec_seconds_available": max(
                    0, self.gifted_exec_seconds_available + gifted
                ),
                "extra_exec_seconds_available": max(0, self.extra_exec_seconds_available + extra),
            }
        )

    def _monthly_left(self, quotas: Quotas, month: str) -> int:
        used = self.monthly_exec_seconds.get(month, 0)
        return max(0, quotas.max_exec_minutes_per_month * 60 - used)
