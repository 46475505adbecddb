"""Sorts URLs into families that look alike, each with a regex for its members."""

import re
from dataclasses import dataclass
from typing import Literal

from crawlyard.urls.parse import host_of, without_fragment

Shape = Literal["session", "calendar", "facets", "paging", "duplicates"]

SESSION_NAME = re.compile(r"(?i)(.*sess(ion)?[-_]?(id|key|token)?|sid|cfid|cftoken|oscsid|zenid)")
_DATE_NAME = re.compile(r"(?i)(.*[-_])?(date|day|week|month|year|ym)")
_PAGING_NAME = re.compile(r"(?i)page|paged|offset|start")
_CALENDAR_PATH = re.compile(r"(?i)\b([ck]al|[ck]alend\w*|agenda)\b")
_DATE = r"\d{4}[-/](?:1[0-2]|0?[1-9])(?:[-/](?:3[01]|[12]\d|0?[1-9]))?"
_DATE_VALUE = re.compile(r"\d{4}(-|/|%2[Ff])(1[0-2]|0?[1-9])\b")
_TOKEN = r"(?=[\w-]*\d)(?=[\w-]*[a-zA-Z])(?:[0-9a-zA-Z]{16,}|[0-9a-f-]{36})"
_VARIABLE = re.compile(rf"(?<!\w)({_DATE})(?!\d)|(?<=/)({_TOKEN})(?![\w-])|%[0-9A-Fa-f]{{2}}|(\d+)")
_PLACEHOLDERS = {1: "{date}", 2: "{id}", 3: "{n}"}
_REGEXES = {"{date}": _DATE, "{id}": r"[\w-]{16,}", "{n}": r"\d+"}
_PLACEHOLDER = re.compile(r"(\{\w+\})")
_PATH_PARAMETER = re.compile(r";([\w.-]+)=[^/;?]*")


@dataclass(frozen=True, slots=True)
class Family:
    """The URLs that differ only in an id, a date, a page number or their filters."""

    shape: Shape
    """The trap that it would be, if it is one."""
    host: str
    path: str
    """With placeholders. Empty for a session id, which goes with any path."""
    parameter: str = ""

    @property
    def pattern(self) -> str:
        """The family as it is shown to people, with `*` for what varies."""
        query = "?*&*" if self.shape == "facets" else f"?{self.parameter}=*" * bool(self.parameter)
        return f"{self.host}{self.path or '/*'}{query}"

    @property
    def start(self) -> str:
        """A regex for its members up to their query."""
        path = "".join(_REGEXES.get(it) or escape(it) for it in _PLACEHOLDER.split(self.path))
        return f"^https?://{escape(self.host)}{path}"

    def regex_with_date(self, date: str) -> str:
        """An exclusion for the members of a calendar whose date begins as the regex says."""
        if "{date}" in self.path:
            return self.regex.replace(_DATE, rf"{date}[-/\d]*", 1)
        return self.regex + date

    @property
    def regex(self) -> str:
        """An exclusion that matches the family's members."""
        start, name = self.start, escape(self.parameter)
        if self.shape == "session":
            return f"{start}/.*[?&;]{name}="
        if self.shape == "facets":
            return rf"{start}\?.*&"  # One filter at a time still leads to everything listed.
        if self.shape == "duplicates" and name:
            return rf"{start}\?{name}(=[^&]*)?$"
        return rf"{start}\?(.*&)?{name}=" if name else f"{start}$"


def escape(text: str) -> str:
    """Escapes only what is special in every regex dialect, so that people can still read it."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def parameters_of(url: str) -> list[tuple[str, str]]:
    pairs = (it.partition("=") for it in without_fragment(url).partition("?")[2].split("&") if it)
    return [(name, value) for name, _, value in pairs]


def without_parameter(url: str, name: str) -> str:
    bare = re.sub(rf";{re.escape(name)}=[^/;?]*|(?<=[?&]){re.escape(name)}=[^&]*&?", "", url)
    return bare.rstrip("?&")


def family_of(url: str) -> Family:
    host, parameters = host_of(url), parameters_of(url)
    address = "/" + without_fragment(url).partition("?")[0].split("/", 3)[3]
    for name in (*_PATH_PARAMETER.findall(address), *(name for name, _ in parameters)):
        if SESSION_NAME.fullmatch(name):
            return Family("session", host, "", name)
    path = _VARIABLE.sub(lambda it: _PLACEHOLDERS.get(it.lastindex or 0, it[0]), address)
    for name, value in parameters:
        if _DATE_NAME.fullmatch(name) or _DATE_VALUE.match(value):
            return Family("calendar", host, path, name)
    if len(parameters) > 1:
        return Family("facets", host, path)
    name = parameters[0][0] if parameters else ""
    # A number beside a date is more likely an article's than a calendar's.
    is_dated = "{date}" in path and "{n}" not in path and "{id}" not in path
    if is_dated or (_CALENDAR_PATH.search(path) and "event" not in f"{path}{name}".lower()):
        return Family("calendar", host, path, name)
    return Family("paging" if _PAGING_NAME.fullmatch(name) else "duplicates", host, path, name)
