"""Tells which host names belong to one site, by the public suffix list."""

from functools import cache

from publicsuffixlist import PublicSuffixList


def registrable_domain(host: str) -> str | None:
    """The widest domain that a host can share cookies with. Addresses and suffixes have none."""
    is_address = host.rpartition(".")[2].isdigit()
    return None if is_address else _public_suffixes().privatesuffix(host)


def is_public_suffix(domain: str) -> bool:
    """Whether unrelated parties have names below it, as with `co.uk` and `github.io`."""
    return _public_suffixes().is_public(domain, accept_unknown=False)


@cache
def _public_suffixes() -> PublicSuffixList:
    """Loads the library's own copy of the list at first use, since many crawls never need it."""
    return PublicSuffixList()
