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


def is_top_level_domain(label: str) -> bool:
    # Some, such as `ck`, are in the list only with a wildcard below them.
    return _public_suffixes().publicsuffix(f"a.{label}", accept_unknown=False) is not None


@cache
def _public_suffixes() -> PublicSuffixList:
    """Loads the library's own copy of the list at first use, since many crawls never need it."""
    return PublicSuffixList()
