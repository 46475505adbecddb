"""Finds an anti-forgery token in a URL. Only a request that changes something needs one."""

import re
from collections.abc import Callable

from crawlyard.urls.verbs import READING, force_of
from crawlyard.urls.words import Parameter, PathSegment, UrlWords, vocabulary

_SURE = re.compile(
    r"[cx]srf|(?<!an)nonce$|sesskey|sectok|^sesc$|^crumb$|postkey|^form(key|hash|token)|logouthash"
    r"|^(authenticity|request|requestverification|antiforgery|atl|xf|sec|security|action)token$"
)
_HEX_KEY = re.compile(r"[0-9a-f]{32}")
_OTHER_TOKENS = vocabulary(
    "page next prev previous continuation cursor skip sync access auth api id share preview"
)
"""A token for paging or for getting in is no sign of a change."""
_SIGNATURE_KEYS = vocabulary("expires expire expiry exp signature sig hmac policy")
_DOWNLOAD = vocabulary("download downloads dl export raw stream")
_STORED = vocabulary("""
    file files attachment attachments media image images img thumb thumbnail asset assets blob
    feed rss
    """)
_ID_KEYS = re.compile(r"(id|ids|pk|sha|ref|rev|revision|commit|slug|version|cursor|etag|sku)$")
_OBJECT_ID = re.compile(
    r"(?i:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})|[0-9a-f]{24}|[A-Z0-9-]{1,15}"
)
"""A UUID, MongoDB's kind of id, or an article number."""
_PROOF_KEYS = vocabulary("hash auth key check")
_WORDS_AND_NUMBER = re.compile(r"([A-Z]?[a-z]{2,})+\d+|\d+([A-Z]?[a-z]{2,})+")


def is_token_key(parameter: Parameter) -> bool:
    return bool(_SURE.search(parameter.name)) or parameter.key == "_token"


def is_secret_field(name: str, value: str) -> bool:
    """Whether a hidden field holds a token, and not a title, a path or the id of an object."""
    field = Parameter.of(name, value)
    if is_token_key(field) or _may_be_token(field):
        return len(value) >= 6
    if (
        _ID_KEYS.search(field.name)
        or _OBJECT_ID.fullmatch(value)
        or re.search(r"^/|[\s@?]|://", value)
    ):
        return False
    return any(map(_looks_random, re.findall(r"[A-Za-z0-9]{8,}", value)))


def _looks_random(piece: str) -> bool:
    if piece.isdigit():
        return len(piece) >= 16
    if re.fullmatch(r"[0-9a-f]+", piece):
        return True
    if piece.isalpha():
        return len(piece) >= 16 and sum(map(str.isupper, piece)) > len(piece) / 4
    return not _WORDS_AND_NUMBER.fullmatch(piece)


def _may_be_token(parameter: Parameter) -> bool:
    words = parameter.key_words
    is_named = parameter.name.endswith("token") or parameter.name == "tok"
    return is_named and _OTHER_TOKENS.isdisjoint([*words, parameter.name.removesuffix("token")])


def sure_token_in(address: UrlWords, is_held: Callable[[str], object]) -> str | None:
    """The evidence of a token that is named as one, or that a page holds in a hidden field."""
    if _is_download(address):
        return None
    for it in address.parameters:
        if it.value and is_token_key(it):
            return f"it carries the anti-forgery token `{it.key[:60]}`"
        if is_held(it.key) or (it.value == "1" and _HEX_KEY.fullmatch(it.key)):
            return "it carries an anti-forgery token as the name of a parameter"
        if is_held(it.value):
            return f"`{it.key[:60]}` carries a token that a page also holds in a hidden field"
    proofs = (it for it in address.parameters if it.name in _PROOF_KEYS and len(it.value) >= 8)
    if (proof := next(proofs, None)) and any(map(_is_switch, address.parameters)):
        return f"it carries a verb, and the token `{proof.key[:60]}`"
    if any(is_held(it.text) for it in address.segments):
        return "its path carries a token that a page also holds in a hidden field"
    return None


def _is_switch(parameter: Parameter) -> bool:
    """Whether a parameter turns something on: `watch=topic` or `bookmark=1`, not `start=20`."""
    return bool(force_of(parameter.name)) and (parameter.value == "1" or parameter.value.isalpha())


def likely_token_in(address: UrlWords) -> str | None:
    """The evidence of a plain `token`, which is less sure because it also signs links to files."""
    found = [it for it in address.parameters if _may_be_token(it) and len(it.value) >= 6]
    if not found or _is_download(address) or _is_signed_file(address):
        return None
    return f"it carries the anti-forgery token `{found[0].key[:60]}`"


def only_reads(address: UrlWords) -> bool:
    """Whether a script's request is named as one that reads. It may carry a token all the same."""
    names = [*_commands(address), *address.segments[-1:]]
    return any(not READING.isdisjoint(it.words) for it in names)


def _commands(address: UrlWords) -> list[PathSegment]:
    return [command for it in address.parameters for command in it.commands()]


def _last_name(address: UrlWords) -> tuple[str, ...]:
    return next((it.words for it in reversed(address.segments) if not it.is_id), ())


def _is_download(address: UrlWords) -> bool:
    if commands := _commands(address):
        return all(not _DOWNLOAD.isdisjoint(it.words) for it in commands)
    if address.is_file:
        return not any(force_of(it.name) for it in address.segments[-2:-1] if it.name != "archive")
    by_key = any(it.name in ("download", "dl", "forcedownload") for it in address.parameters)
    return by_key or not _DOWNLOAD.isdisjoint(_last_name(address))


def _is_signed_file(address: UrlWords) -> bool:
    if _commands(address):
        return False
    parameters = address.parameters
    if any(it.key_words and it.key_words[-1] in _SIGNATURE_KEYS for it in parameters):
        return True
    names_file = any(UrlWords([PathSegment.of(it.value)], []).is_file for it in parameters)
    folder = address.segments[-2].name if len(address.segments) > 1 else ""
    return names_file or folder in _DOWNLOAD or not _STORED.isdisjoint(_last_name(address))
