"""Names the attributes by which a browser's copy of a page says what markup alone cannot.

`capture/browser/markup.js` writes them. They are for the converter, and no caller gets to see them.
"""

import re

DISPLAY = "data-crawlyard-display"
"""`none` on what the page's styles hide, and `block` on an inline tag that they set apart."""
FRAME_URL = "data-crawlyard-url"
FRAME_MARKUP = "data-crawlyard-markup"
"""Where a frame had gone, and its markup as it was shown."""
FRAME = "data-crawlyard-frame"
"""On the <div> that has taken a frame's place."""
_MARK = re.compile(rf' (?:{DISPLAY}|{FRAME_URL}|{FRAME_MARKUP})="[^"<>]*+"')


def without_marks(markup: str) -> str:
    return _MARK.sub("", markup)
