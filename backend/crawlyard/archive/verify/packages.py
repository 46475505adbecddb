"""Takes a file through every check, in order, and into each WACZ that it holds."""

import errno
from collections.abc import Callable
from contextlib import ExitStack, closing
from io import SEEK_END
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from crawlyard.archive import index
from crawlyard.archive.package import MANIFEST, MAX_NESTING, Package
from crawlyard.archive.untrusted import Allowance, BadArchive, chunks_of, window
from crawlyard.archive.verify.catalogue import Catalogue, check_captures, check_page_list
from crawlyard.archive.verify.indexes import OpenMember, check_blocks, check_index
from crawlyard.archive.verify.manifest import MULTI_PROFILE, check_manifest
from crawlyard.archive.verify.report import Finding, Place, Report
from crawlyard.archive.verify.warcs import check_warc

_MAIN_LIST = "pages/pages.jsonl"


def verify(
    file: str | Path | IO[bytes], tell: Callable[[Finding], object] = lambda _: None
) -> Report:
    """Checks a WACZ or a multi-WACZ, and reports its faults.

    `tell` gets each finding as it is made. Damage never raises; a failing disk does.
    """
    if isinstance(file, str | Path):
        with Path(file).open("rb") as opened:
            return verify(opened, tell)
    place = Place(Report(), tell)
    allowance = Allowance.for_size(file.seek(0, SEEK_END))
    with closing(Catalogue()) as catalogue:
        with place.catching():
            _check_package(file, catalogue, allowance, place, depth=0)
        check_captures(catalogue, place)
    return place.report


def _check_package(
    file: IO[bytes], catalogue: Catalogue, allowance: Allowance, place: Place, depth: int
) -> None:
    package = _open(file)
    manifest = check_manifest(package, place)
    if package.inner_packages or manifest.get("profile") == MULTI_PROFILE:
        if not package.inner_packages:
            raise BadArchive("it says that it is a multi-WACZ, but it holds no WACZ")
        if depth >= MAX_NESTING:
            raise BadArchive(f"it is nested more than {MAX_NESTING} deep")
        for name in package.inner_packages:
            here = place.inside(name)
            with SeekableMembers(package, allowance, place) as members, here.catching():
                if inner := members.open(name):
                    _check_package(inner, catalogue, allowance, here, depth + 1)
        return
    with SeekableMembers(package, allowance, place) as members:
        if not package.warcs:
            place.fault("it has no WARC in archive/")
        for name in package.warcs:
            if warc := members.open(name):
                check_warc(warc, catalogue, place.inside(name))
        _check_pointers(package, members.open, place)
        _check_indexes(package, members.open, catalogue, place)
    if _MAIN_LIST not in package.members:
        # py-wacz writes none when there are no pages, and its validator accepts that.
        place.note(f"it has no {_MAIN_LIST}")
    for name in package.named("pages/", ".jsonl", ".ndjson", ".jsonl.gz"):
        with place.inside(name).catching():
            check_page_list(package.open(name), catalogue, place.inside(name))


def _open(file: IO[bytes]) -> Package:
    if not file.seek(0, SEEK_END):
        raise BadArchive("it is empty")
    try:
        package = Package(file)
    except (OSError, OverflowError) as error:
        # zipfile seeks wherever a damaged directory sends it.
        if getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise
        raise BadArchive("its ZIP directory is damaged") from None
    if MANIFEST not in package.members and not (package.warcs or package.inner_packages):
        deeper = next(iter(package.named("", f"/{MANIFEST}")), None)
        hint = f"at its top, only {deeper:.300}" if deeper else "and no WARC in archive/"
        raise BadArchive(f"it is a ZIP file but not a WACZ: it has no {MANIFEST} {hint}")
    return package


def _check_pointers(package: Package, open_member: OpenMember, place: Place) -> None:
    faults, reached = place.report.fault_count, set[str]()
    names = package.named("indexes/", ".idx")
    for name in names:
        with place.inside(name).catching():
            blocks = index.read_pointers(package, name)
            check_blocks(blocks, name, open_member, place)
            reached.update(it.member for it in blocks)
    for name in package.named("indexes/", ".cdx.gz", ".cdxj.gz"):
        if name in reached or not package.members[name].file_size:
            continue
        if not names:
            place.inside(name).note("it has no .idx file, without which ReplayWeb.page ignores it")
        elif place.report.fault_count == faults:
            place.inside(name).fault("no line of an .idx file points into it")


def _check_indexes(
    package: Package, open_member: OpenMember, catalogue: Catalogue, place: Place
) -> None:
    names, read_whole = index.index_names(package), 0
    if not names:
        place.fault("it has no index in indexes/")
    for name in names:
        with place.inside(name).catching():
            check_index(package.open(name), name, open_member, catalogue, place)
            read_whole += 1
    for warc in map(place.inside, package.warcs):
        if not names or read_whole < len(names):
            catalogue.excuse_from_index(warc.member)
        count, offset, url = catalogue.unindexed(warc.member)
        if count:
            others = f", nor to {count - 1:,} more" if count > 1 else ""
            warc.at(offset=offset, url=url).note(f"no index line leads to this response{others}")


class SeekableMembers(ExitStack):
    """Opens the members that are read by offset.

    A deflated one is unpacked to disk, because each seek in it would start over.
    """

    def __init__(self, package: Package, allowance: Allowance, place: Place) -> None:
        super().__init__()
        self._package = package
        self._allowance = allowance
        self._place = place
        self._opened: dict[str, IO[bytes] | None] = {}
        self._unpacked: IO[bytes] | None = None

    def open(self, name: str) -> IO[bytes] | None:
        """Opens a member, once, or gives None if it is missing or cannot be read."""
        if name in self._package.members and name not in self._opened:
            self._opened[name] = None
            with self._place.inside(name).catching():
                file = self._package.open(name)
                if not self._package.is_stored(name):
                    self._place.inside(name).note("it is deflated, but players need it stored")
                    file = self._unpack(file)
                self._opened[name] = file
        return self._opened.get(name)

    def _unpack(self, file: IO[bytes]) -> IO[bytes]:
        # One scratch file for all, as there can be more members than file descriptors.
        self._unpacked = self._unpacked or self.enter_context(TemporaryFile())  # noqa: SIM115
        start = self._unpacked.seek(0, 2)
        for chunk in chunks_of(file):
            self._allowance.spend(len(chunk))
            self._unpacked.write(chunk)
        return window(self._unpacked, start, self._unpacked.tell() - start)
