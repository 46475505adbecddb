"""Tells whether a gate, such as a consent page, stood in for the page that was asked for."""

from crawlyard.content.gates import Gate
from crawlyard.urls.gates import (
    diverts_to_gate,
    has_way_back,
    is_readers_own,
    may_name_gate,
    names_gate,
)
from crawlyard.urls.login_words import is_login_url


def wall_problem(asked: str, landing: str, gate: Gate | None, *, is_seed: bool) -> str | None:
    """Says so if a reader who asked for one URL met only a gate, there or at `landing`.

    A gate that was asked for by its own name, such as a linked login page, is no wall. Nor is
    the login behind a site's link to "My account", unless that is where the crawl was to start.
    """
    problem = _met_only_a_gate(asked, landing, gate)
    if problem and not is_seed and is_readers_own(asked):
        is_login = is_login_url(landing) or (gate and gate.kind == "a login form")
        return None if is_login else problem
    return problem


def _met_only_a_gate(asked: str, landing: str, gate: Gate | None) -> str | None:
    if asked == landing:
        is_wall = gate and gate.is_alone and not may_name_gate(asked)
        return f"The site showed only {gate.kind} in its place" if gate and is_wall else None
    if not (diverts_to_gate(asked, landing) or (gate and _stands_in(asked, landing, gate))):
        return None
    kind = gate.kind if gate else "a consent or login page"
    return f"The crawl asked for {asked[:500]} and met only {kind}, {landing[:500]}"


def _stands_in(asked: str, landing: str, gate: Gate) -> bool:
    if has_way_back(landing, asked):
        return not names_gate(asked)
    return (gate.is_alone or names_gate(landing)) and not may_name_gate(asked)
