"""Judges the scrape API's requests and replies by the OpenAPI document."""

import re
from functools import cache

from jsonschema import Draft202012Validator

from crawlyard.api.app import describe_api

document = cache(describe_api)


def operation(method, path):
    """A literal segment wins over an id in the same place. None for a route that is not served."""
    paths = document()["paths"]
    for template in sorted(paths, key=lambda it: it.count("{")):
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path):
            return paths[template].get(method.lower())
    return None


def problems(body, value):
    """What is wrong with `value` as the JSON of a request's or a reply's `body`."""
    schema = body["content"]["application/json"]["schema"]
    validator = Draft202012Validator({**schema, "components": document()["components"]})
    return [f"{it.json_path}: {it.message[:300]}" for it in validator.iter_errors(value)]


def check_reply(reply):
    """A hook for httpx. The status must be listed for the route, and the body fit its schema."""
    request = reply.request
    if request.url.path.startswith(("/v1/", "/v2/")) and (
        described := operation(request.method, request.url.path)
    ):
        reply.read()
        replies = described["responses"]
        assert str(reply.status_code) in replies, f"not described: {request} gave {reply.text}"
        assert problems(replies[str(reply.status_code)], reply.json()) == [], request
