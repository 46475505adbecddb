"""Builds a service for a test that needs only some of what it touches."""

from dataclasses import fields


def with_only(service, **given):
    """Whatever is not given is None, so the test fails if it is used."""
    made = service(**{it.name: given.pop(it.name.lstrip("_"), None) for it in fields(service)})
    assert not given, f"{service.__name__} does not take {', '.join(given)}"
    return made
