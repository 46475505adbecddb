"""Finds a verb of change where an application would put one, and not in an article's title.

A verb counts by how much else points the same way. `delete` needs nothing more, `publish` needs
something to act on, and `archive`, which also names views, must follow an id or be a command.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum

from crawlyard.urls.login_words import PROSE, is_logout
from crawlyard.urls.words import FILES, PAGES, SCRIPTS, Address, Parameter, Segment, vocabulary


class Force(IntEnum):
    NONE = 0
    ALSO_A_NOUN = 1
    CHANGES = 2
    DESTROYS = 3


_VERBS = {
    Force.DESTROYS: vocabulary(
        """
        delete del remove destroy erase purge wipe truncate rollback revert undo undelete clear
        flush reset revoke uninstall deactivate unsubscribe unpublish toggle reboot shutdown
        löschen loeschen entfernen supprimer effacer eliminar borrar excluir elimina verwijderen
        verwijder slet radera usun удалить 删除 削除
        """
    ),
    Force.CHANGES: vocabulary(
        """
        approve unapprove reject decline accept publish enable disable activate restore untrash
        cancel discard dismiss subscribe follow unfollow like unlike dislike vote upvote downvote
        unwatch unstar unflag pin unpin lock unlock ban unban unblock mute unmute suspend promote
        demote retire reopen unarchive unhide duplicate clone restart resend regenerate rebuild
        reindex impersonate masquerade patrol mark move-up move-down add-to-cart add-to-basket
        """
    ),
    Force.ALSO_A_NOUN: vocabulary(
        """
        archive trash spam watch star flag block close resolve complete done hide move copy merge
        assign join leave confirm send save set update add create insert install run execute start
        stop kill retry drop empty favorite favourite bookmark sticky
        """
    ),
}
_FORCE = {verb: force for force, verbs in _VERBS.items() for verb in verbs}
_PREFIXES = tuple(it for it, force in _FORCE.items() if force > Force.ALSO_A_NOUN and len(it) > 4)
_ENDINGS = ("ed", "ing", "ers", "ion", "ation", "lation", "ment", "able", "ance", "list", "log")
"""After a verb, these make a word for a thing: `followers`, `acceptance`."""
_MARKED_AS = ("read", "unread", "all", "as", "seen", "spam", "done", "patrolled", "complete")
READING = vocabulary("get list load fetch view show read search query find check count poll status")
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


def force_of(word: str) -> Force:
    """Also of words that are run together, such as `deletecomment` and `markpatrolled`."""
    if word in _FORCE:
        return _FORCE[word]
    if word.startswith("mark") and word[4:].startswith(_MARKED_AS):
        return Force.CHANGES
    if word.endswith(("delete", "remove")) or word in ("delid", "deleteid"):
        return Force.DESTROYS
    if word.startswith(_PREFIXES):
        verb = next(it for it in _PREFIXES if word.startswith(it))
        rest = word[len(verb) :]
        if len(rest) > 2 and not rest.startswith(_ENDINGS):
            return Force.CHANGES
    return Force.NONE


def verb_in(address: Address) -> str | None:
    """The evidence, if the address tells an application to change something."""
    if evidence := logout_in(address) or command_in(address.parameters, Force.ALSO_A_NOUN):
        return evidence
    for parameter in address.parameters:
        if _key_commands(parameter):
            return f"the parameter `{parameter.key[:60]}` is a command"
    for route, at in _places(address):
        if _commands(route, at, address.parameters):
            return f"`{route[at].text[:60]}` in its path is a command"
    return None


def logout_in(address: Address) -> str | None:
    for it in address.parameters:
        names_place = it.name.endswith(("url", "uri", "redirect"))
        if is_logout(it.key_words) and not names_place and not _is_off(it):
            return f"the parameter `{it.key[:60]}` logs out"
        if any(is_logout(command.words) for command in it.commands()):
            return f"`{it.key[:60]}={it.value[:60]}` logs out"
    for route, at in _places(address):
        if _logs_out(route, at):
            return f"`{route[at].text[:60]}` logs out"
    return None


def _places(address: Address) -> Iterator[tuple[list[Segment], int]]:
    """Every segment of every route, except the names of files."""
    for route in address.routes():
        yield from ((route, at) for at, it in enumerate(route) if it.extension not in FILES)


def _is_off(parameter: Parameter) -> bool:
    return parameter.value.lower() in ("0", "false", "no")


def command_in(parameters: Sequence[Parameter], least: Force) -> str | None:
    for parameter in parameters:
        for command in parameter.commands():
            said, words = f"`{parameter.key[:60]}={command.text[:60]}`", command.words
            # `mode=archive` chooses a view, where `action=archive` does something.
            needed = max(least, Force.CHANGES) if parameter.name in ("mode", "a") else least
            if words and words[0] not in READING and _strongest(words) >= needed:
                return f"{said} is a command"
    return None


def _strongest(words: Sequence[str]) -> Force:
    return max(map(force_of, [*words, "".join(words)]))


def _key_commands(parameter: Parameter) -> bool:
    """As in `?delete=7` and `?remove_item=…`, but not `?publish_date=…`."""
    words = parameter.key_words
    if not words or _is_off(parameter):
        return False
    is_whole = _FORCE.get(parameter.name.removesuffix("id"), Force.NONE) >= Force.CHANGES
    return is_whole or (len(words) <= 3 and force_of(words[0]) is Force.DESTROYS)


def _is_wiki_title(segment: Segment) -> bool:
    """As a wiki spells one: `Delete` and `Log_out`, where an application has `UserLogout`."""
    first = segment.text.replace(" ", "_").partition("_")[0]
    return first.istitle() or first.isupper()


def _opens_wiki(segment: Segment) -> bool:
    return segment.name in _REFERENCE or segment.extension in SCRIPTS


def _logs_out(route: Sequence[Segment], at: int) -> bool:
    segment, before = route[at], route[:at]
    if not is_logout(segment.words):
        return False
    if before and _opens_wiki(before[-1]) and _is_wiki_title(segment):
        return False
    # An application may be installed at `/wiki/`, so only a longer name there is a page's.
    is_longer = len(segment.words) > 1 and any(is_logout([it]) for it in segment.words)
    is_longer = (is_longer or len(segment.words) > 2) and "-" in segment.text
    return not (is_longer and any(it.name in _WRITING or it.is_year for it in before))


def _commands(route: Sequence[Segment], at: int, parameters: Sequence[Parameter]) -> bool:
    segment, before, after = route[at], route[:at], route[at + 1 :]
    words, is_script = segment.words, segment.extension in SCRIPTS
    if not 0 < len(words) <= 4:
        return False
    is_bare = len(words) == 1 or segment.name in _FORCE
    force = force_of(segment.name) if is_bare else max(map(force_of, (words[0], words[-1])))
    if is_script and len(words) == 2 and words[-1] == "new":
        return True  # A script such as `post-new.php` stores a draft before it shows its form.
    if not force:
        return False

    is_dated = any(it.is_year for it in before[-3:-1]) or (len(before) == 1 and before[0].is_year)
    follows_id = bool(before) and before[-1].is_id and not is_dated
    precedes_id = bool(after) and after[0].is_id and not after[0].is_year
    if _is_wiki_title(segment) and any(map(_opens_wiki, before)):
        return (precedes_id or any(it.name == "id" for it in parameters)) and force > 1
    if force is Force.ALSO_A_NOUN:
        return (follows_id and is_bare and not after) or (words[0] == "add" and precedes_id)
    if precedes_id or is_script or any(map(_names_something, parameters)):
        return len(words) <= 3 or PROSE.isdisjoint(words)
    if follows_id and len(words) <= 2:
        return True
    if segment.extension in PAGES or (after and after[-1].extension in PAGES):
        return False
    if is_bare:
        if before and before[-1].name in _REFERENCE:
            return False
        is_alone = not after and all(it.extension in SCRIPTS for it in before)
        return force is Force.DESTROYS or (len(after) <= 1 and not is_alone)
    if "all" in words[1:] and PROSE.isdisjoint(words) and len(words) <= 3:
        return True
    if is_dated or any(it.name in _WRITING for it in before) or not PROSE.isdisjoint(words):
        return False
    # Titles have hyphens, and the names of functions do not.
    return len(words) == 2 and (force is Force.DESTROYS or "-" not in segment.text)


def _names_something(parameter: Parameter) -> bool:
    last = parameter.key_words[-1] if parameter.key_words else ""
    return last in _ID_KEYS or (len(last) <= 3 and last.endswith("id"))
