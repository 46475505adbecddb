"""Puts a worker's instructions into the words that the workers of the first release know.

A crawler channel can keep such an image in use. It ignores the fields that it does not know, and
without these it would take every run for a plain crawl.
"""

from typing import Any

from crawlyard.protocol.messages import RunSpec


def older_fields(spec: RunSpec) -> dict[str, Any]:
    capturing = "crawl" if spec.follows_links else "patch"
    kind = {"capture": capturing, "replay": "qa", "remote_control": "browser"}[spec.activity]
    job = {
        "headers": spec.extra_headers,
        "mobile": spec.mobile,
        "width": spec.max_open_pages,
        "is_batch": spec.flags_forwarding_pages,
        "drops_similar": spec.drops_similar,
    }
    return {"kind": kind, "job": job if spec.max_open_pages else None}
