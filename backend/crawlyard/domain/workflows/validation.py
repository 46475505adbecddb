"""Checks on a workflow that its schema cannot make."""

from collections.abc import Iterator, Sequence
from time import monotonic

from crawlyard.errors import Invalid
from crawlyard.protocol.config import CrawlConfig, Seed, as_list
from crawlyard.urls.patterns import compile_pattern

RENDERERS = ("auto", "http")
COMPILE_SECONDS = 2


def check_config(config: CrawlConfig, seeds: Sequence[Seed]) -> None:
    """Compiles users' regexes, so call it in a thread."""
    if config.renderer not in (None, *RENDERERS):
        raise Invalid(
            "renderer_unavailable",
            f"config.renderer: {config.renderer} is not available. Use {' or '.join(RENDERERS)}.",
        )
    give_up = monotonic() + COMPILE_SECONDS
    for field, source in _patterns(config, seeds):
        check_regex(source, field)
        if monotonic() > give_up:
            raise Invalid(
                "invalid_regex",
                f"{field}: a workflow's regexes must compile within {COMPILE_SECONDS} s in all.",
            )


def check_regex(source: str, field: str) -> None:
    try:
        compile_pattern(source)
    except ValueError as error:
        raise Invalid("invalid_regex", f"{field} is not a valid regex: {error}") from None


def _patterns(config: CrawlConfig, seeds: Sequence[Seed]) -> Iterator[tuple[str, str]]:
    holders: list[tuple[str, CrawlConfig | Seed]] = [("config", config)]
    holders += [
        (f"config.seeds[{at}]", it) for at, it in enumerate(seeds) if it.include or it.exclude
    ]
    for path, holder in holders:
        for name, patterns in (("include", holder.include), ("exclude", holder.exclude)):
            for source in as_list(patterns):
                yield f"{path}.{name}", source
