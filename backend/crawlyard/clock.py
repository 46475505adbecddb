"""UTC time, and the two ways in which it is written."""

from datetime import UTC, datetime, timedelta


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
