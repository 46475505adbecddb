"""Reads cron schedules in a time zone."""

from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from crawlyard.errors import Invalid, InvalidField

_SHORTHANDS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_timezones = cache(available_timezones)


def next_tick(schedule: str, timezone: str, after: datetime) -> datetime | None:
    """Finds the schedule's first time after `after`, or None if the schedule is blank."""
    if timezone not in _timezones():
        raise Invalid(
            "invalid_timezone", "scheduleTimezone must be a name such as Europe/Copenhagen."
        )
    expression = _SHORTHANDS.get(schedule.strip(), schedule).replace("?", "*")
    if not expression.strip():
        return None
    try:
        if len(expression.split()) != 5:
            raise CronSimError("it needs five fields: minute, hour, day, month and weekday")
        ticks = (
            it.astimezone(UTC) for it in CronSim(expression, after.astimezone(ZoneInfo(timezone)))
        )
        # In the hour that repeats when clocks go back, the first answer can lie in the past.
        return next(tick for tick in ticks if tick > after)
    except (CronSimError, ValueError) as error:
        message = f"schedule is not valid: {error}."
        raise InvalidField("invalid_schedule", message, "schedule", f"{error}.") from None
    except StopIteration:
        cause = "names a time that never comes."
        raise InvalidField(
            "invalid_schedule", f"schedule {cause}", "schedule", f"it {cause}"
        ) from None
