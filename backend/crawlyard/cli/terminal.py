import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Without the characters by which a site could steer a terminal. Tabs and newlines stay."""
    return _CONTROLS.sub("", text)
