"""What is asked of a conversion, and what comes back. Callers import this without the parsers."""

from dataclasses import dataclass, field
from typing import Any

TEXT_VERSION = 1
"""Raise it in a release that makes other text or markdown of the same bytes."""


@dataclass(frozen=True)
class Conversion:
    """The formats that a caller wants of a page, and which parts of it."""

    formats: frozenset[str]
    """Of markdown, html, rawHtml, links and images."""
    only_main_content: bool = True
    include_tags: tuple[str, ...] = ()
    """Valid CSS selectors, as are `exclude_tags`."""
    exclude_tags: tuple[str, ...] = ()
    remove_base64_images: bool = True


@dataclass
class Converted:
    """A page in the wanted formats, with its metadata and any warnings."""

    fields: dict[str, Any]
    """The wanted formats, under their wire names."""
    metadata: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
