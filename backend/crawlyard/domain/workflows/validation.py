"""Makes the checks on a workflow that its schema cannot make."""

import re
from collections.abc import Iterator, Sequence
from time import monotonic

from crawlyard.capture.behaviour_files.source import Source
from crawlyard.content.html import is_valid_selector
from crawlyard.domain.workflows.workflow import Workflow
from crawlyard.errors import Invalid, InvalidField
from crawlyard.protocol.config import DEFAULT_BEHAVIORS, CrawlConfig, PathRules, Seed, as_list
from crawlyard.urls.patterns import compile_pattern

COMPILE_SECONDS = 2
_LANGUAGE = re.compile(r"[a-z]{2}(-[A-Za-z0-9]{2,8}){0,10}")
# Chromium reads a `clickSelector`, and knows these pseudo-classes. The parser here does not.
_BROWSER_ONLY = re.compile(
    r":(defined|focus-visible|modal|open|popover-open|scope|(dir|lang|state)\([\w-]+\))(?![\w-])"
)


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


def check_content_check(workflow: Workflow, before: Workflow | None = None) -> None:
    """Refuses `failOnContentCheck` without a profile, unless the workflow was so already."""

    def lacks_profile(it: Workflow | None) -> bool:
        return bool(it and it.config.fail_on_content_check and not it.profile_id)

    if lacks_profile(workflow) and not lacks_profile(before):
        message = "config.failOnContentCheck needs a login profile. Give profileid too."
        raise Invalid("fail_on_content_check_requires_profile", message)


def behaviour_warnings(config: CrawlConfig) -> list[str]:
    """What a crawl's log says of the behaviours that its config names and that will not run."""
    warnings, known = [], DEFAULT_BEHAVIORS.split(",")
    if unknown := sorted(config.behaviour_names.difference(known)):
        names = f"{', '.join(unknown)}. The known ones are {', '.join(known)}"
        warnings.append(f"Unknown behaviours are ignored: {names}")
    if config.custom_behaviors and config.renderer == "http":
        warnings.append("The custom behaviours will not run, because this crawl uses no browser")
    return warnings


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
    clicked = _BROWSER_ONLY.sub(":hover", config.click_selector or "").strip()
    if clicked and not is_valid_selector(clicked):
        raise Invalid("invalid_click_selector", "config.clickSelector must be a CSS selector.")
    for behavior in config.custom_behaviors or ():
        try:
            Source.parse(behavior)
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
