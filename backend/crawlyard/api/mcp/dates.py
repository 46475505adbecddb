"""Reads the date as of which a model wants a page."""

import re
from calendar import monthrange
from datetime import UTC, datetime

_DAY_OR_LONGER = re.compile(r"(\d{4})(?:-?(\d\d)(?:-?(\d\d))?)?", re.ASCII)
_LAST_MICROSECOND = 999_999


def end_of(date: str) -> datetime:
    """The last moment of a year, a month, a day or a second, in UTC unless it names a zone.

    So the time of a capture finds that capture, though it is shown without its milliseconds.
    """
    date = date.strip().upper()
    try:
        if period := _DAY_OR_LONGER.fullmatch(date):
            year, month = int(period[1]), int(period[2] or 12)
            day = int(period[3] or monthrange(year, month)[1])
            return datetime(year, month, day, 23, 59, 59, _LAST_MICROSECOND, UTC)
        if re.fullmatch(r"\d{14}", date):  # As in a link to a capture.
            date = f"{date[:8]}T{date[8:]}"
        moment = datetime.fromisoformat(date)
        if not re.search(r"[.,]\d", date):
            moment = moment.replace(microsecond=_LAST_MICROSECOND)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError("write it as 2026-03-01, 2026-03 or 2026-03-01T09:30:00Z") from None
