"""Converts a page in a converter process. It is a module apart, so that those import little."""

from dataclasses import dataclass

from crawlyard.content.charset import decode
from crawlyard.content.escalation import LOOKED_AT_BYTES, source_needs_browser
from crawlyard.content.forwarding import STUB_CHARACTERS, first_due, parse_refresh, script_targets
from crawlyard.content.frames import Frames, inline_frames
from crawlyard.content.html import RENDERED_TYPE, Source, read_html
from crawlyard.content.markdown.conversion import Conversion, Converted
from crawlyard.content.markdown.convert import convert_html
from crawlyard.content.marks import without_marks
from crawlyard.urls.parse import resolve


@dataclass(frozen=True)
class FramesWanted:
    """The page can be converted once these frames have been read."""

    urls: list[str]


def convert_page(page: Source, frames: Frames, how: Conversion) -> Converted | FramesWanted:
    """Converts a page together with its frames."""
    converted = _convert(page, frames, how, unless_scripted=False)
    assert converted is not None
    return converted


def convert_unless_scripted(
    page: Source, frames: Frames, how: Conversion, status: int
) -> Converted | FramesWanted | None:
    """Does the same, or gives None if the text of the page or of a frame needs a browser."""
    if not frames and source_needs_browser(page, status):
        return None
    return _convert(page, frames, how, unless_scripted=True)


def _convert(
    page: Source, frames: Frames, how: Conversion, *, unless_scripted: bool
) -> Converted | FramesWanted | None:
    framed = inline_frames(page, frames, how.exclude_tags)
    if framed.wanted:
        return FramesWanted(framed.wanted)
    if unless_scripted and any(map(source_needs_browser, framed.unrendered)):
        return None
    converted = convert_html(framed.page.data, page.url, framed.page.content_type, how)
    converted.warnings += framed.warnings
    if framed.has_frames and "rawHtml" in how.formats:
        converted.fields["rawHtml"] = decode(page.data, page.content_type).text
    return hide_marks(converted, page)


def hide_marks(converted: Converted, page: Source) -> Converted:
    if page.content_type == RENDERED_TYPE and "rawHtml" in converted.fields:
        converted.fields["rawHtml"] = without_marks(converted.fields["rawHtml"])
    return converted


def forwards_to(page: Source, header: str, has_browser: bool) -> str | None:
    """Where a page leads that is there only to send its reader on.

    With a browser at hand, the page's scripts are left to that.
    """
    document = read_html(page.data, page.url, page.content_type)
    if has_browser and document.has_script and b"document.cookie" in page.data:
        return None  # The target may ask for the cookie.
    if not has_browser and document.has_script and len(document.text) < STUB_CHARACTERS:
        targets, is_certain = script_targets(
            decode(page.data[:LOOKED_AT_BYTES], page.content_type).text
        )
        if is_certain:
            return resolve(page.url, targets[-1])
    refresh = first_due([parse_refresh(header), document.refresh])
    if refresh and refresh.url and refresh.only_forwards(len(document.core_text)):
        return resolve(page.url, refresh.url)
    return None
