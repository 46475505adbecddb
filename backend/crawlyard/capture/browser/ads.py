"""Knows the hosts that `blockAds` refuses."""

from collections.abc import Collection
from importlib.resources import files
from pathlib import Path

from crawlyard.content.charset import decode_plain
from crawlyard.urls.parse import host_of


def read_ad_hosts(path: Path | None) -> list[str]:
    """Reads the operator's list, or the built-in one: a host on each line, or a hosts file."""
    text = decode_plain((path or files(__package__) / "ad_hosts.txt").read_bytes()).text
    lines = (line.partition("#")[0].lower().split() for line in text.splitlines())
    return [name.strip(".") for words in lines for name in words[len(words) > 1 :] if "." in name]


def is_ad(url: str, hosts: Collection[str]) -> bool:
    labels = host_of(url).partition(":")[0].split(".")
    return any(".".join(labels[at:]) in hosts for at in range(len(labels)))
