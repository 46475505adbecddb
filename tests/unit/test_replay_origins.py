from uuid import UUID

import pytest

from crawlyard.domain.items.replay_origins import ReplayOrigins

ORG = UUID(int=7)


@pytest.mark.parametrize(
    ("setting", "asked", "origin"),
    [
        (None, "http://127.0.0.1:9000", f"http://{ORG}.localhost:9000"),
        (None, "http://localhost", f"http://{ORG}.localhost"),
        (None, "http://[::1]:9000", f"http://{ORG}.localhost:9000"),
        (None, "https://localhost:9000", f"https://{ORG}.localhost:9000"),
        (None, "http://crawlyard.localhost:9000", f"http://{ORG}.crawlyard.localhost:9000"),
        ("http://*.localhost:9", "http://a.localhost:8", f"http://{ORG}.a.localhost:9"),
        (None, "http://a; script-src *.localhost", None),
        (None, "https://crawl.test", None),
        (None, "http://localhost:1; script-src *", None),
        ("https://*.replay.test/", "https://crawl.test", f"https://{ORG}.replay.test"),
        ("https://crawl.test:8443", "https://crawl.test", "https://crawl.test:8443"),
    ],
)
def test_an_organisations_origin_is_never_that_of_the_ui(setting, asked, origin):
    origins = ReplayOrigins(setting)
    assert origins.of_org(asked, ORG) == origin
    assert not origins.hosts().fullmatch(asked.partition("//")[2])
    assert origin is None or origins.hosts().fullmatch(origin.partition("//")[2])


def test_a_wildcard_leaves_other_names_to_the_ui():
    assert not ReplayOrigins("https://*.example.test").hosts().fullmatch("crawl.example.test")
