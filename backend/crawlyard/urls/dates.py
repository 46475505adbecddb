"""Reads the date that a calendar's URL names, in its path or in its query."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal
from urllib.parse import unquote_plus

_MONTH_NAMES = (
    "jan january januar januari janvier enero gennaio janeiro",
    "feb february februar februari fevrier février febrero febbraio fevereiro",
    "mar march maerz märz maart mars marzo marco março",
    "apr april avril abril aprile",
    "may mai mei mayo maggio maio",
    "jun june juni juin junio giugno junho",
    "jul july juli juillet julio luglio julho",
    "aug august augustus aout août agosto",
    "sep sept september septembre septiembre settembre setembro",
    "oct october oktober octobre octubre ottobre outubro",
    "nov november novembre noviembre novembro",
    "dec december dezember decembre décembre diciembre dicembre dezembro",
)
_MONTHS = {name: at for at, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTHS |= {form: at for at in range(1, 13) for form in (str(at), f"{at:02}")}

YEAR = re.compile(r"(?:1[5-9]|2\d)\d\d")
_Y, _D = rf"(?P<y>{YEAR.pattern})", r"(?P<d>3[01]|[12]\d|0?[1-9])"
_M, _NAME = r"(?P<m>1[0-2]|0?[1-9])", r"(?P<m>[A-Za-z](?:[A-Za-z]|%C3%\w\w){2,9})"
_PACKED = rf"{_Y}(?P<m>1[0-2]|0[1-9])(?P<d>[0-3]\d)?"
_FORMS = (
    rf"{_Y}[-/]{_M}(?:[-/]{_D})?",
    rf"{_Y}[-/_]{_NAME}(?:[-/_]{_D})?",
    rf"(?:{_D}[-/_ ])?{_NAME}[-/_ ]?{_Y}",
    rf"{_NAME}[-/_ ]{_D}[-/_ ]{_Y}",
    rf"{_Y}/month/{_M}(?:/day/{_D})?",
    rf"{_M}/year/{_Y}",
)
_FORMS_LIKE_IDS = (
    rf"{_M}/{_D}/{_Y}",
    rf"(?:{_D}[-/.])?{_M}[-/._]{_Y}",
    rf"{_M}-{_D}-{_Y}",
    rf"{_Y}[._]{_M}(?:[._]{_D})?",
    _PACKED,
)
"""These are dates only beside a word that says so."""
_END = r"(?=/?$|(?:/index)?\.[a-z]+$|/(?:day|week|month|list)/?$)"
_YEAR_NEAR_END = re.compile(
    rf"{YEAR.pattern}(?:[\d/._-]|month|day)*+[\w%]{{0,16}}+[\d/_-]*+[a-z]*+(?:\.[a-z]+|/)?$"
)
"""It spares most paths, and those of dated posts too, the search for each form."""
_IN_PATH = [re.compile(rf"(?<!\d){it}{_END}") for it in _FORMS]
_IN_DATED_PATH = _IN_PATH + [re.compile(rf"(?<!\d){it}{_END}") for it in _FORMS_LIKE_IDS]
_VALUES = [re.compile(rf"{it}(?:T.*)?") for it in _FORMS]
_DATED_VALUES = _VALUES + [re.compile(it) for it in _FORMS_LIKE_IDS]
_DATED_PATH = re.compile(
    r"(?i)/([ck]al|\w*[ck]alend\w*|agenda|events|termine|diary|schedule|whats-?on|month|day)\b"
)
_DATE_NAME = re.compile(
    r"(.*[-_])?(date|datum|fecha|day|week|month|year|ym|mo|yr|time(stamp)?|ts)|[ymdw]"
)
_MONTH_NAME = re.compile(r"(.*_)?(m|mm|mo|mes|mese|maand)|.*(month|monat|mois|mon)")
_DAY_NAME = re.compile(r"(.*_)?(d|dd|day|tag|jour|dia|giorno|dag)")
_WEEK_NAME = re.compile(r"(.*_)?(w|kw|week|woche|semaine|semana)")


@dataclass(frozen=True, slots=True)
class Date:
    """The date that a URL names."""

    month: int
    """Counted from the year 0."""
    unit: Literal["year", "month", "day"]


def this_month() -> int:
    today = datetime.now(UTC)
    return today.year * 12 + today.month - 1


def is_date_name(name: str) -> bool:
    return bool(_DATE_NAME.fullmatch(_snake_case(name)))


def date_in_path(address: str) -> tuple[Date, int, int] | None:
    """The date at the end of a path, with where it starts and ends."""
    if not _YEAR_NEAR_END.search(address, start := address.find("/")):
        return None
    for form in _IN_DATED_PATH if _DATED_PATH.search(address) else _IN_PATH:
        if (found := form.search(address, start)) and (date := _date(found)):
            return date, *found.span()
    return None


def date_in_query(address: str, pairs: list[tuple[str, str]]) -> tuple[set[str], Date | None]:
    """The parameters that spell a date, and that date."""
    for name, value in pairs:
        if not YEAR.search(value := unquote_plus(value)):
            continue
        is_dated = is_date_name(name) or (_DATED_PATH.search(address) and not value.isdecimal())
        for form in _DATED_VALUES if is_dated else _VALUES:
            if (found := form.fullmatch(value)) and (date := _date(found)):
                return {name}, date
        if YEAR.fullmatch(value) and (spelt := _beside_year(name, int(value), pairs)):
            return spelt
    for name, value in pairs:
        date = date_in_number(value) if is_date_name(name) else None
        # In `?m=1990`, the letter stands for something else.
        if date and (date.unit != "year" or name.lower() not in ("m", "d", "w")):
            return {name}, date
    return set(), None


def date_in_number(number: str) -> Date | None:
    if YEAR.fullmatch(number):
        return Date(int(number) * 12, "year")
    if found := re.fullmatch(_PACKED, number):
        return _date(found)
    if re.fullmatch(r"\d{9,10}", number):
        moment = datetime.fromtimestamp(int(number), UTC)
        return Date(moment.year * 12 + moment.month - 1, "month")
    return None


def _beside_year(
    year_name: str, year: int, pairs: list[tuple[str, str]]
) -> tuple[set[str], Date] | None:
    """The date that a year makes with a month or a week, whatever the year is called."""
    names, month, is_day = {year_name}, None, False
    for name, value in pairs:
        word, is_small = _snake_case(name), value.isdecimal() and len(value) <= 2
        named = _MONTHS.get(unquote_plus(value).lower())
        if _MONTH_NAME.fullmatch(word) and (named or is_small):
            month = named or int(value) + (int(value) == 0)
        elif is_small and _WEEK_NAME.fullmatch(word):
            month, is_day = month or int(value) * 12 // 54 + 1, True
        elif is_small and _DAY_NAME.fullmatch(word):
            is_day = True
        else:
            continue
        names.add(name)
    if month is None or year_name.lower().endswith("id"):
        return None
    return names, Date(year * 12 + month - 1, "day" if is_day else "month")


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-|\[|%5B", "_", name).lower().removesuffix("%5d").strip("]")


def _date(found: re.Match[str]) -> Date | None:
    if not (month := _MONTHS.get(unquote_plus(found["m"]).lower())):
        return None
    return Date(int(found["y"]) * 12 + month - 1, "day" if found.groupdict().get("d") else "month")
