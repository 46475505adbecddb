"""The pages, routes and settings that the docs name exist."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from fastapi.routing import iter_route_contexts

from crawlyard.api import health
from crawlyard.api.app import describe_api
from crawlyard.settings import Settings
from tests.support.manual import PAGES, ROOT, anchors, code_spans, link_targets
from tests.upgrade.api_surface import surface

# The changelog also names what no longer exists.
MANUAL = [it for it in PAGES if it.name != "CHANGELOG.md"]
CALL = re.compile(r"(GET|POST|PUT|PATCH|DELETE) (\S+)(?: \{(.*)\})?")
READ_BY_COMMANDS_OR_COMPOSE = {"DATA_DIR", "SERVER", "EMAIL", "PASSWORD", "TOKEN", "ORG", "LISTEN"}


def name_of(page):
    return page.name


def shape(route):
    """The docs choose their own names for the ids in a path."""
    return re.sub(r"\{\w+\}", "{}", route)


@pytest.fixture(scope="module")
def routes():
    """Each route's parameters and fields, or None for one that OpenAPI does not describe."""
    undescribed = {
        shape(f"{method} {route.path}"): None
        for route in iter_route_contexts(health.router.routes)
        for method in route.methods or ()
    }
    return undescribed | {shape(route): parts for route, parts in surface(describe_api()).items()}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_each_relative_link_leads_to_a_file_and_its_heading(page):
    def resolves(link):
        target = page.parent / link.path if link.path else page
        return target.exists() and (not link.fragment or link.fragment in anchors(target))

    links = [urlsplit(it) for it in link_targets(page)]
    assert [it.geturl() for it in links if not it.scheme and not resolves(it)] == []


def test_the_readme_links_to_every_page():
    pages = {f"docs/{it.name}" for it in ROOT.glob("docs/*.md")}
    assert pages - set(link_targets(ROOT / "README.md")) == set()


def test_each_call_is_served_with_the_parameters_and_fields_that_are_shown(routes):
    calls = [call for page in MANUAL for it in code_spans(page) if (call := CALL.fullmatch(it))]
    assert calls
    unknown = []
    for call in calls:
        method, url, body = call[1], urlsplit(call[2]), call[3] or ""
        fields = re.findall(r'"(\w+)":', body) or re.findall(r"\w+", body)
        query = parse_qs(url.query, keep_blank_values=True)
        shown = {f"body.{it}" for it in fields} | {f"query.{it}" for it in query}
        route = shape(f"{method} {url.path}")
        if route not in routes or (routes[route] is not None and not shown <= routes[route]):
            unknown.append(call[0])
    assert unknown == []


def test_each_variable_is_a_setting():
    named = {name for it in MANUAL for name in re.findall(r"CRAWLYARD_(\w+)", it.read_text())}
    assert named - {it.upper() for it in Settings.model_fields} == READ_BY_COMMANDS_OR_COMPOSE
