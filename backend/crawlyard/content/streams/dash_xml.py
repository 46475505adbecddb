"""Reads the XML of a DASH manifest, and the numbers and times in its attributes."""

import re
from datetime import UTC, datetime
from fractions import Fraction
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#\w+);)", re.S)
_AMOUNT = r"(\d{1,15}(?:\.\d{0,20})?)"
_DURATION = re.compile(
    rf"P(?:{_AMOUNT}Y)?(?:{_AMOUNT}M)?(?:{_AMOUNT}D)?"
    rf"(?:T(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?)?"
)
_UNIT_SECONDS = (365 * 86400, 30 * 86400, 86400, 3600, 60, 1)
_INTEGER = re.compile(r"\s*(-?\d{1,30})")


def parse(data: bytes) -> Element:
    """Parses a manifest, or raises ValueError.

    Names keep their prefixes, so that it is written out as it came. Players forgive a bare `&`,
    and so does this. That also leaves no reference to an entity which could be expanded.
    """
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, _refuse_entities
    data = data.removeprefix(b"\xef\xbb\xbf").strip()
    try:
        parser.Parse(_BARE_AMPERSAND.sub(lambda it: it[1] or b"&amp;", data), True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(str(error)) from None
    return builder.close()


def _refuse_entities(*_: object) -> None:
    raise ValueError("A manifest declares no entities")


def write(root: Element) -> bytes:
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}'.encode()


def name_of(element: Element) -> str:
    return element.tag.rpartition(":")[2]


def children(parent: Element, *names: str) -> list[Element]:
    return [it for it in parent if name_of(it) in names]


def remove(parent: Element, unwanted: list[Element]) -> None:
    gone = set(unwanted)
    parent[:] = [it for it in parent if it not in gone]


def integer(text: str | None, default: int = 0) -> int:
    found = _INTEGER.match(text or "")
    return int(found[1]) if found else default


def seconds(text: str | None) -> Fraction | None:
    """Reads a length of time such as `PT1M30.5S`, exactly, since segments are counted from it."""
    if not (found := _DURATION.fullmatch((text or "").strip())):
        return None
    amounts = zip(found.groups(), _UNIT_SECONDS, strict=True)
    return sum((Fraction(amount or 0) * unit for amount, unit in amounts), Fraction(0))


def moment(text: str | None) -> Fraction:
    """Reads a date as seconds since 1970, which is also what a missing one counts as."""
    if not text:
        return Fraction(0)
    date = datetime.fromisoformat(text.strip())
    return Fraction(date.replace(tzinfo=date.tzinfo or UTC).timestamp())
