"""Makes the checks on a workflow that its schema cannot make."""

import re
from collections.abc import Iterator, Sequence
from time import monotonic

from crawlyard.content.html import is_valid_selector
from crawlyard.errors import Invalid, InvalidField
from crawlyard.protocol.config import CrawlConfig, PathRules, Seed, as_list
from crawlyard.urls.parse import parse_http_url, split_login
from crawlyard.urls.patterns import compile_pattern

COMPILE_SECONDS = 2
_LANGUAGE = re.compile(r"[a-z]{2}(-[A-Za-z0-9]{2,8}){0,10}")


def check_config(config: CrawlConfig, seeds: Sequence[Seed]) -> None:
    """Refuses settings that a crawl could not use. It compiles regexes, so call it in a thread."""
    _check_fields(config)
    give_up = monotonic() + COMPILE_SECONDS
    for field, source in _patterns(config, seeds):
        check_regex(source, field)
        if monotonic() > give_up:
            cause = f"a workflow's regexes must compile within {COMPILE_SECONDS} s in all."
            raise InvalidField("invalid_regex", f"{field}: {cause}", field, cause)


def no_seeds() -> Invalid:
    return Invalid("no_seeds", "config.seeds: a workflow needs at least one seed.")


def one_source_of_seeds() -> Invalid:
    return Invalid("use_one_of_seeds_or_seedfile", "Give config.seeds or seedFileId, not both.")


def _check_fields(config: CrawlConfig) -> None:
    if config.lang and not _LANGUAGE.fullmatch(config.lang):
        raise Invalid(
            "invalid_lang", "config.lang must be a language code such as `da` or `pt-BR`."
        )
    for selector, attribute in config.link_selectors:
        if not (selector and attribute and is_valid_selector(selector)):
            raise Invalid(
                "invalid_link_selector",
                "config.selectLinks: each must be a CSS selector, `->` and an attribute.",
            )
    for behavior in config.custom_behaviors or ():
        try:
            _, login = split_login(parse_http_url(behavior.removeprefix("git+")))
            if login:
                raise ValueError("it must not hold a password")
        except ValueError as error:
            raise Invalid("invalid_custom_behavior", f"config.customBehaviors: {error}.") from None


def check_regex(source: str, field: str) -> None:
    try:
        compile_pattern(source)
    except ValueError as error:
        message = f"{field} is not a valid regex: {error}"
        raise InvalidField("invalid_regex", message, field, str(error)) from None


def _patterns(config: CrawlConfig, seeds: Sequence[Seed]) -> Iterator[tuple[str, str]]:
    for source in as_list(config.allow_actions):
        yield "config.allowActions", source
    for source in as_list(config.allow_traps):
        yield "config.allowTraps", source
    holders: list[tuple[str, CrawlConfig | PathRules | Seed]] = [("config", config)]
    holders += [("config.paths", config.paths)] if config.paths else []
    holders += [
        (f"config.seeds[{at}]", it) for at, it in enumerate(seeds) if it.include or it.exclude
    ]
    for path, holder in holders:
        for name, patterns in (("include", holder.include), ("exclude", holder.exclude)):
            for source in as_list(patterns):
                yield f"{path}.{name}", source
