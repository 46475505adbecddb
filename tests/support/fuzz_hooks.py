"""Hooks for Schemathesis, which keep what it generates from naming any host but the test's site."""

import os

import schemathesis

from crawlyard.actions.scraping.checks import parse_target
from crawlyard.errors import Invalid

_FETCHED = ("url", "urls", "webhook", "customBehavior", "customBehaviors")


def on_own_site(value, site_url, key=None):
    """Replaces each address in a body. Text that is none stays, to try the checks."""
    if isinstance(value, dict):
        return {name: on_own_site(it, site_url, name) for name, it in value.items()}
    if isinstance(value, list):
        return [on_own_site(it, site_url, key) for it in value]
    return site_url if key in _FETCHED and isinstance(value, str) and _is_address(value) else value


def _is_address(text):
    try:
        return "://" in text or bool(parse_target(text))
    except Invalid:
        return False


@schemathesis.hook
def before_call(context, case, kwargs):
    site_url = os.environ["FUZZED_SITE"]
    case.body = on_own_site(case.body, site_url)
    if not isinstance(case.body, dict) or not case.path.startswith(("/v", "/api/orgs/{oid}/scr")):
        return
    # Hardly any generated text is a URL, so most calls would get no further than that check.
    if isinstance(url := case.body.get("url"), str) and len(url) % 4:
        case.body["url"] = site_url
    if isinstance(urls := case.body.get("urls"), list) and urls:
        urls[0] = site_url
    if case.body.get("archive"):  # No controller runs, so it waits until its time is up.
        case.body["timeout"] = 1000
