"""UTC time, the two ways in which it is written, and deadlines."""

from datetime import UTC, datetime, timedelta
from time import monotonic


def now() -> datetime:
    """Cut to milliseconds, so that a value equals itself after a trip through MongoDB."""
    moment = datetime.now(UTC)
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


def after(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)


def iso_seconds(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def iso_millis(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Deadline:
    """One that all the steps of a call share."""

    def __init__(self, seconds: float) -> None:
        self._end = monotonic() + seconds

    @property
    def left(self) -> float:
        return max(self._end - monotonic(), 0)
