"""Writes a page's local and session storage in the form from which replay fills them again."""

import json
from contextlib import suppress

from crawlyard.capture.redaction.redactor import Redactor

MAX_BYTES = 512 * 2**10
"""It goes into a record's header, which readers limit."""
TOO_LARGE = "Its browser storage is too large, so the largest entries were not saved"


def saved_storage(stores: dict[str, list[list[str]]], redactor: Redactor) -> tuple[str, bool]:
    """Gives the JSON, with a login's secrets hidden, and whether it has every entry."""
    entries = [(store, name, value) for store, pairs in stores.items() for name, value in pairs]
    kept: dict[str, list[list[str]]] = {"local": [], "session": []}
    room = MAX_BYTES
    for store, name, value in sorted(entries, key=lambda it: len(it[1]) + len(it[2])):
        # The redactor leaves out what is too large to be searched for secrets.
        with suppress(ValueError):
            hidden = redactor.body("application/json", json.dumps({name: value}).encode())
            [(name, value)] = json.loads(hidden).items()
            if (room := room - len(json.dumps(json.dumps([name, value])))) >= 0:
                kept[store].append([name, value])
    return json.dumps(kept, separators=(",", ":")), sum(map(len, kept.values())) == len(entries)
