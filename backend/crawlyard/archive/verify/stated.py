"""Digests that a file states about itself."""

import re

from crawlyard.archive.digests import Digest
from crawlyard.archive.verify.report import Place

_LABELLED = re.compile(r"([\w-]{1,20}):.+")
_KNOWN = re.compile(r"md-?5|sha-?(1|224|256|384|512)", re.I)


def stated_digest(text: object, what: str, place: Place) -> Digest | None:
    """The specifications allow any algorithm, so one that is unknown here is no fault."""
    digest = Digest.parse(text)
    if digest is None and text:
        labelled = _LABELLED.fullmatch(str(text))
        if labelled and not _KNOWN.fullmatch(labelled[1]):
            place.note(f"{what} was not checked: it uses the unknown algorithm {labelled[1]}")
        else:
            place.fault(f"{what} is not a valid digest: {text!s:.200}")
    return digest
