"""Writes regexes for the URLs of a calendar whose dates lie before or after a month."""

import re
from collections.abc import Iterable

from crawlyard.urls.families import Family, escape, parameters_of


def dates_beyond(family: Family, example: str, month: int, *, later: bool) -> str:
    """A regex for a family's URLs that are `later` than a month, or else earlier.

    The month is counted from the year 0. `example` shows how the family spells its dates.
    """
    year, number = month // 12, month % 12 + 1
    years = _years_beyond(year, later)
    numbers = range(number + 1, 13) if later else range(1, number)
    months = _any(f"0?{it}" if it < 10 else str(it) for it in numbers)
    parameters = parameters_of(example)
    year_name = next((name for name, it in parameters if re.fullmatch(r"\d{4}", it)), None)
    if year_name is None:
        padded = _any(f"{it:02}" for it in numbers)
        own_year = [rf"{year}([-/]|%2[Ff]){months}\b", f"{year}{padded}"] if numbers else []
        return family.regex_with_date(_any([years, *own_year]))
    name = escape(year_name)
    dates = [rf"{name}={years}\b"]
    for other, value in parameters if numbers else ():
        if re.fullmatch(r"(?i)(.*[-_])?m(o|on|onth)?", other) and value.isdigit():
            first, second = f"{name}={year}", f"{escape(other)}={months}"
            dates += [rf"{first}&(.*&)?{second}\b", rf"{second}&(.*&)?{first}\b"]
    return rf"{family.start}\?(.*&)?{_any(dates)}"


def _years_beyond(year: int, later: bool) -> str:
    digits, ranges = f"{year:04}", []
    for at, digit in enumerate(map(int, digits)):
        low, high = (digit + 1, 9) if later else (0, digit - 1)
        if low <= high:
            ranges.append(f"{digits[:at]}[{low}-{high}]" + r"\d" * (3 - at))
    return _any(reversed(ranges))


def _any(choices: Iterable[str]) -> str:
    return f"({'|'.join(choices)})"
