"""A seed as it travels with each queue entry, and the scope that it stands for."""

from collections.abc import Callable, Sequence
from typing import Any

import orjson

from crawlyard.protocol.config import CrawlConfig, PathRules, Seed, as_list
from crawlyard.protocol.entries import Entry
from crawlyard.urls.parse import is_route, without_fragment
from crawlyard.urls.patterns import PatternTooSlow, compile_pattern
from crawlyard.urls.scope import PathFilter, Scope


def encode_seed(seed: Seed) -> str:
    """A seed as a string: its URL if it has no settings, as most have not, and otherwise JSON."""
    fields = seed.model_dump(exclude_none=True)
    return seed.url if len(fields) == 1 else orjson.dumps(fields).decode()


def decode_seed(encoded: str) -> Seed:
    return Seed.model_validate(_fields(encoded))


def seed_url(encoded: str) -> str:
    return str(_fields(encoded)["url"])


def with_landing(encoded: str, url: str) -> str:
    """The seed with the URL that it redirected to, which then anchors its scope too."""
    return orjson.dumps({**_fields(encoded), "landing": url}).decode()


def seed_entry(encoded: str, config: CrawlConfig) -> Entry:
    fields = _fields(encoded)
    scope_type = fields.get("scopeType", config.scope_type)
    keeps_fragment = scope_type in ("page", "page-spa") or (
        scope_type == "custom" and fields.get("allowHash")
    )
    url = fields["url"]
    keeps_fragment = keeps_fragment or (config.renderer != "http" and is_route(url))
    return Entry(url if keeps_fragment else without_fragment(url), seed=encoded)


def sitemap_setting(encoded: str, config: CrawlConfig) -> bool | str:
    """Whether the seed's sitemaps are read, or the URL of the one to read."""
    setting: bool | str = _fields(encoded).get("sitemap", bool(config.use_sitemap))
    return setting


def scope_of(
    encoded: str,
    config: CrawlConfig,
    added_exclusions: Sequence[str] = (),
    on_slow_pattern: Callable[[PatternTooSlow], None] = lambda _: None,
) -> Scope:
    """Builds a seed's scope.

    Exclusions added while a crawl runs hold even for a seed that has its own.
    """
    fields = _fields(encoded)
    exclude = [*as_list(fields.get("exclude", config.exclude)), *added_exclusions]
    depth = fields.get("depth", config.depth)
    return Scope(
        anchors=[url for url in (fields["url"], fields.get("landing")) if url],
        type=fields.get("scopeType") or config.scope_type or "prefix",
        include=[compile_pattern(it) for it in as_list(fields.get("include", config.include))],
        exclude=[compile_pattern(it) for it in dict.fromkeys(exclude)],
        max_depth=-1 if depth is None else depth,
        extra_hops=fields.get("extraHops", config.extra_hops) or 0,
        allow_hash=bool(fields.get("allowHash")),
        on_slow_pattern=on_slow_pattern,
        paths=path_filter(config.paths) if config.paths else None,
    )


def path_filter(rules: PathRules) -> PathFilter:
    include, exclude = (
        [compile_pattern(it) for it in as_list(patterns)]
        for patterns in (rules.include, rules.exclude)
    )
    return PathFilter(include, exclude, rules.on_full_url, rules.below_seed, rules.max_segments)


def _fields(encoded: str) -> dict[str, Any]:
    fields: dict[str, Any] = orjson.loads(encoded) if encoded[0] == "{" else {"url": encoded}
    return fields
