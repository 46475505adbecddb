"""Asks a git server for one commit, over git's "smart" HTTP protocol.

No git program is involved, so every connection passes the guard, and there are no other
transports, hooks or submodules to turn off.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from crawlyard import SOFTWARE
from crawlyard.capture.behaviour_files.download import Downloader
from crawlyard.capture.behaviour_files.source import (
    MAX_FILE_BYTES,
    NoSuchBranch,
    Source,
    Unreachable,
    Unusable,
)

MAX_REFS_BYTES = 8 * 2**20
MAX_PACK_BYTES = 32 * 2**20
_REFS = "/info/refs?service=git-upload-pack"
# Some hosts speak the protocol only to a client whose name begins so.
_AGENT = {"User-Agent": f"git/2 ({SOFTWARE})"}
_FLUSH = b"0000"
_NOT_GIT = "the server does not answer as a git repository"


@dataclass(frozen=True)
class Snapshot:
    """A branch's latest commit, or a tag, and a pack with its files."""

    tip: str
    pack: bytes


async def fetch_snapshot(downloader: Downloader, source: Source) -> Snapshot:
    listing = await downloader.fetch(source.url + _REFS, MAX_REFS_BYTES, _AGENT)
    if not listing.content_type.startswith("application/x-git-upload-pack-advertisement"):
        raise Unreachable(_NOT_GIT)
    tip, offered = _find_tip(listing.content, source.branch)
    used = [it for it in ("ofs-delta", "shallow", "filter", "no-progress") if it in offered]
    lines = [" ".join(["want", tip, *used])]
    if "shallow" in used:
        lines.append("deepen 1")
    if "filter" in used:  # Large files beside the behaviours then stay on the server.
        lines.append(f"filter blob:limit={MAX_FILE_BYTES + 1}")
    request = b"".join([*map(_packet, lines), _FLUSH, _packet("done")])
    headers = _AGENT | {
        "Content-Type": "application/x-git-upload-pack-request",
        "Accept": "application/x-git-upload-pack-result",
    }
    # A repository that has moved redirects only the first request.
    url = listing.url.partition("?")[0].removesuffix("/info/refs") + "/git-upload-pack"
    reply = (await downloader.fetch(url, MAX_PACK_BYTES, headers, request)).content
    for line, end in _packets(reply):
        if line == "NAK":  # It has nothing in common with us, and so sends it all.
            return Snapshot(tip, reply[end:])
    raise Unreachable(_NOT_GIT)


def _find_tip(listing: bytes, branch: str) -> tuple[str, list[str]]:
    """The id that a branch or a tag stands for, and the capabilities of the server."""
    names = [f"refs/heads/{branch}", f"refs/tags/{branch}"] if branch else ["HEAD"]
    tips: dict[str, str] = {}
    offered: list[str] = []
    for line, _ in _packets(listing):
        ref, _, capabilities = line.partition("\0")
        offered = offered or capabilities.split()
        tip, _, name = ref.partition(" ")
        if name in names:
            tips[name] = tip
    if "object-format=sha256" in offered:
        raise Unusable("repositories with SHA-256 ids cannot be read")
    for name in names:
        if name in tips:
            return tips[name], offered
    if branch:
        raise NoSuchBranch(f"the repository has no branch or tag {branch}")
    raise NoSuchBranch("the repository has no default branch")


def _packet(line: str) -> bytes:
    data = f"{line}\n".encode()
    return b"%04x%s" % (len(data) + 4, data)


def _packets(data: bytes) -> Iterator[tuple[str, int]]:
    """Each line of a reply, with the offset at which the next begins."""
    at = 0
    while at < len(data):
        try:
            end = at + max(int(data[at : at + 4], 16), 4)
        except ValueError:
            raise Unreachable(_NOT_GIT) from None
        line = data[at + 4 : end].decode(errors="replace").removesuffix("\n")
        if line.startswith("ERR "):
            raise Unreachable(f"the git server says: {line[4:200]}")
        yield line, end
        at = end
