"""A worker of the first release is told its work in the fields that it reads."""

import pytest

from crawlyard.api.internal.older_workers import older_fields
from crawlyard.protocol.messages import RunSpec


def told(**instructions):
    return older_fields(RunSpec("run", 1, None, "redis://", 0, 1, 1, None, **instructions))


@pytest.mark.parametrize(
    ("instructions", "kind"),
    [
        ({}, "crawl"),
        ({"follows_links": False}, "patch"),
        ({"activity": "replay"}, "qa"),
        ({"activity": "remote_control"}, "browser"),
    ],
)
def test_it_learns_the_kind_that_does_the_same(instructions, kind):
    assert told(**instructions) == {"kind": kind, "job": None}


def test_it_learns_a_jobs_options():
    job = told(max_open_pages=3, mobile=True, flags_forwarding_pages=True)["job"]
    assert job == {
        "headers": None,
        "mobile": True,
        "width": 3,
        "is_batch": True,
        "drops_similar": False,
    }
