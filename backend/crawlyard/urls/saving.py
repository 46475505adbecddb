"""Finds a `POST` with which a page's script saves something, such as the account's preferences."""

from collections.abc import Sequence

from crawlyard.urls.verbs import READING
from crawlyard.urls.words import Address, Parameter, vocabulary

_SAVING = vocabulary("save autosave")
_SETTING = vocabulary("set update store change put write")
"""Alone, these also name requests that draw a part of a page anew."""
_SETTINGS = vocabulary("preference preferences pref prefs setting settings")
_OPTIONS = vocabulary("option options")
"""In a path, these are as often the choices of a menu."""
_NEW_VALUE_ENDINGS = ("value", "change", "changes", "optionname")


def saving_in(address: Address, fields: Sequence[Parameter]) -> str | None:
    """The evidence. A page may also read its settings by `POST`, but then it sends no value."""
    parameters = [*address.parameters, *fields]
    has_value = any(it.name.endswith(_NEW_VALUE_ENDINGS) for it in parameters)
    for parameter in parameters:
        for command in parameter.commands():
            if _saves(command.words, _SETTINGS | _OPTIONS, has_value):
                return f"`{parameter.key[:60]}={command.text[:60]}` saves something"
    end = address.segments[-2:]
    if _saves([word for it in end for word in it.words], _SETTINGS, has_value):
        return f"`{'/'.join(it.text[:60] for it in end)}` in its path saves something"
    return None


def _saves(words: Sequence[str], nouns: frozenset[str], has_value: bool) -> bool:
    if not READING.isdisjoint(words):
        return False
    sets = has_value or not _SETTING.isdisjoint(words)
    return not _SAVING.isdisjoint(words) or (sets and not nouns.isdisjoint(words))
