"""Finds a verb of change where an application would put one, and not in an article's title."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from crawlyard.urls.login_words import PROSE, is_logout
from crawlyard.urls.verbs import FORCE, NAMES_VIEWS, READING, REMOVING, Force, force_of
from crawlyard.urls.words import (
    FILES,
    PAGES,
    SCRIPTS,
    Parameter,
    PathSegment,
    UrlWords,
    segments_of,
    vocabulary,
)

_REFERENCE = vocabulary(
    """
    wiki doc docs documentation manual help faq kb guide guides howto how-to tutorial tutorials
    reference glossary man commands functions methods keywords sql tag tags category talk log
    """
)
"""Below these, even a bare verb is the title of a page."""
_WRITING = _REFERENCE | vocabulary(
    "blog blogs post posts article articles news story stories support learn topic topics pages"
)
"""Below these, a phrase is."""
_ID_KEYS = vocabulary("id ids pk uuid guid key slug name item user file")
_TEXT_KEYS = vocabulary("q s query search term keyword keywords text title name tag id slug")
_WRITING_METHODS = ("put", "patch")


@dataclass(frozen=True, slots=True)
class Command:
    """A verb of change that was found in a URL."""

    evidence: str
    is_sure: bool = True
    """Otherwise it could be a title, as `/clear-skies` is and `/clear-cache` is not."""
    logs_out: bool = False


@lru_cache(maxsize=2048)  # Menus repeat on every page.
def command_in(url: str) -> Command | None:
    """The surest command in a URL's query or path, if it has any."""
    address = UrlWords.of(url)
    if command := command_among(address.parameters, Force.ALSO_A_NOUN):
        return command
    has_object = any(map(_names_something, address.parameters))
    for parameter in address.parameters:
        if command := _in_parameter(parameter, has_object):
            return command
    has_id = any(it.name == "id" for it in address.parameters)
    found = []
    for route, at in _places(address):
        text = route[at].text[:60]
        if _logs_out(route, at):
            found.append(
                Command(f"`{text}` logs out", has_object or route[at].extension in SCRIPTS, True)
            )
        elif (is_sure := _command_certainty(route, at, has_object, has_id)) is not None:
            found.append(Command(f"`{text}` in its path is a command", is_sure))
    return max(found, key=lambda it: it.is_sure, default=None)


def command_among(parameters: Sequence[Parameter], least: Force) -> Command | None:
    """A command in the value of a key that says what to do, such as `action`."""
    for parameter in parameters:
        for command in parameter.commands():
            said, words = f"`{parameter.key[:60]}={command.text[:60]}`", command.words
            if is_logout(words):
                return Command(f"{said} logs out", logs_out=True)
            # `mode=archive` chooses a view, where `action=archive` does something.
            needed = max(least, Force.CHANGES) if parameter.name in ("mode", "a") else least
            forces = map(force_of, [*words, command.name])
            is_verb = words and words[0] not in READING and max(forces) >= needed
            if is_verb or (parameter.name == "method" and command.name in _WRITING_METHODS):
                return Command(f"{said} is a command")
    return None


def is_title(address: UrlWords, words: Sequence[str]) -> bool:
    """Whether the address has these words where sites put a title or a search."""
    name = "".join(words)
    titles = (it.value for it in address.parameters if it.name in ("title", "id", "search"))
    if any(segment.name == name for it in titles for segment in segments_of(it)):
        return True
    return any(
        route[at].name == name and _follows_reference(route[:at]) for route, at in _places(address)
    )


def _places(address: UrlWords) -> Iterator[tuple[list[PathSegment], int]]:
    """Every segment of every route, except the names of files."""
    for route in address.routes():
        yield from ((route, at) for at, it in enumerate(route) if it.extension not in FILES)


def _in_parameter(parameter: Parameter, has_object: bool) -> Command | None:
    """The command that a parameter is, as in `?logout`, `?delete=7` or `?step=delete&id=7`."""
    words, key, value = parameter.key_words, parameter.key[:60], parameter.value.lower()
    if not words or value in ("0", "false", "no"):
        return None
    if is_logout(words) and not parameter.name.endswith(("url", "uri", "redirect")):
        return Command(f"the parameter `{key}` logs out", logs_out=True)
    is_whole = FORCE.get(parameter.name.removesuffix("id"), Force.NONE) >= Force.CHANGES
    if is_whole or (len(words) <= 3 and force_of(words[0]) is Force.DESTROYS):
        return Command(f"the parameter `{key}` is a command")
    if has_object and value in REMOVING and parameter.name not in _TEXT_KEYS:
        return Command(f"`{key}={value}` is a command")
    return None


def _is_wiki_title(segment: PathSegment) -> bool:
    """Whether it is spelt as on a wiki: `Log_out`, where an application has `UserLogout`."""
    first = segment.text.replace(" ", "_").replace("+", "_").partition("_")[0]
    return first.istitle() or first.isupper()


def _opens_wiki(segment: PathSegment) -> bool:
    return segment.name in _REFERENCE or segment.extension in SCRIPTS


def _logs_out(route: Sequence[PathSegment], at: int) -> bool:
    segment, before = route[at], route[:at]
    if not is_logout(segment.words):
        return False
    if before and _opens_wiki(before[-1]) and _is_wiki_title(segment):
        return False
    # An application may be installed at `/wiki/`, so only a longer name there is a page's.
    is_longer = len(segment.words) > 1 and any(is_logout([it]) for it in segment.words)
    is_longer = (is_longer or len(segment.words) > 2) and "-" in segment.text
    return not (is_longer and any(it.name in _WRITING or it.is_year for it in before))


def _follows_reference(before: Sequence[PathSegment]) -> bool:
    """Whether what comes next is a title, as below `wiki`.

    An administrator's `tags` are things to act on.
    """
    return bool(before) and before[-1].name in _REFERENCE and not _is_managing(before)


def _is_managing(before: Sequence[PathSegment]) -> bool:
    return any("admin" in it.words or "manage" in it.words for it in before)


def _command_certainty(
    route: Sequence[PathSegment], at: int, has_object: bool, has_id: bool
) -> bool | None:
    """Whether a path segment is surely a command (True), may be one (False) or is none (None)."""
    segment = route[at]
    words, is_script = segment.words, segment.extension in SCRIPTS
    if not 0 < len(words) <= 4:
        return None
    if is_script and len(words) == 2 and words[-1] == "new":
        return True  # A script such as `post-new.php` stores a draft before it shows its form.
    is_bare = len(words) == 1 or segment.name in FORCE
    # Titles have hyphens, and the names of functions do not.
    is_slug = not is_bare and any(it in segment.text for it in "-+ ")
    ends = words[:1] if is_slug and words[-1] not in REMOVING else (words[0], words[-1])
    force = max(map(force_of, (segment.name,) if is_bare else ends))
    if words[0] == "mark" and len(words) > 1:
        force = force_of(segment.name)
    if not force:
        return None

    before, after = route[:at], route[at + 1 :]
    is_dated = any(it.is_year for it in before[-3:-1]) or (len(before) == 1 and before[0].is_year)
    follows_id = bool(before) and before[-1].is_id and not is_dated
    precedes_id = bool(after) and after[0].is_id and not after[0].is_year
    if _is_wiki_title(segment) and any(map(_opens_wiki, before)) and not _is_managing(before):
        return True if (precedes_id or has_id) and force > Force.ALSO_A_NOUN else None
    if force is Force.ALSO_A_NOUN:
        is_applied = (precedes_id or has_id) and segment.name not in NAMES_VIEWS
        is_last = follows_id and not before[-1].is_year and not after and segment.name != "edit"
        return False if is_bare and (is_applied or is_last) else None
    if len(words) > 2 and is_slug:
        is_sweeping = "all" in words[1:] or words[0] == "mark"
        is_phrase = has_object or (is_sweeping and not is_dated and len(words) == 3)
        return False if is_phrase and (PROSE.isdisjoint(words) or len(words) == 3) else None
    if precedes_id or follows_id or has_object:
        return not is_slug
    if is_dated or segment.extension in PAGES or (after and after[-1].extension in PAGES):
        return None
    if is_script:
        return False
    if is_bare:
        is_alone = not after and all(it.extension in SCRIPTS for it in before)
        is_command = force is Force.DESTROYS or (len(after) <= 1 and not is_alone)
        return False if is_command and not _follows_reference(before) else None
    is_writing = any(it.name in _WRITING for it in before) and not _is_managing(before)
    is_command = force is Force.DESTROYS or not is_slug
    return False if is_command and not is_writing and PROSE.isdisjoint(words) else None


def _names_something(parameter: Parameter) -> bool:
    last = parameter.key_words[-1] if parameter.key_words else ""
    return last in _ID_KEYS or (len(last) <= 3 and last.endswith("id"))
