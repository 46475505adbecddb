"""Collects what the checks of a file find, and where."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from crawlyard.archive.digests import Digest
from crawlyard.archive.untrusted import BadArchive, reading

MAX_KEPT = 1000
MAX_SHOWN_LENGTH = 2000
_LABELLED = re.compile(r"([\w-]{1,20}):.+")
_KNOWN = re.compile(r"md-?5|sha-?(1|224|256|384|512)", re.I)


@dataclass(frozen=True, slots=True)
class Finding:
    """A fault in the file or a note about it, with its place."""

    is_fault: bool
    """Otherwise it is a note, which leaves the file sound."""
    message: str
    member: str = ""
    """In a multi-WACZ, `inner.wacz/archive/data.warc.gz`. Empty for the file as a whole."""
    offset: int | None = None
    line: int | None = None
    url: str = ""

    def __str__(self) -> str:
        place = (
            self.member,
            "" if self.offset is None else f"offset {self.offset}",
            "" if self.line is None else f"line {self.line}",
            self.url,
        )
        text = ": ".join(filter(None, (", ".join(filter(None, place)), self.message)))
        # Names come from the file, and must not steer a terminal.
        return "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text)


@dataclass
class Report:
    """The findings of one check, and counts of what was checked."""

    faults: list[Finding] = field(default_factory=list)
    """The first `MAX_KEPT`, as are the notes."""
    notes: list[Finding] = field(default_factory=list)
    fault_count: int = 0
    members: int = 0
    records: int = 0
    digests: int = 0
    index_lines: int = 0
    pages: int = 0

    @property
    def is_sound(self) -> bool:
        return not self.fault_count


@dataclass(frozen=True, slots=True)
class Place:
    """Somewhere in the file, about which findings can be made."""

    report: Report
    tell: Callable[[Finding], object]
    member: str = ""
    offset: int | None = None
    line: int | None = None
    url: str = ""

    def inside(self, name: str) -> "Place":
        return replace(self, member=f"{self.member}/{name}" if self.member else name)

    def at(self, *, offset: int | None = None, line: int | None = None, url: str = "") -> "Place":
        return Place(self.report, self.tell, self.member, offset, line, url[:MAX_SHOWN_LENGTH])

    def fault(self, message: str) -> None:
        finding = Finding(True, message, self.member, self.offset, self.line, self.url)
        self.report.fault_count += 1
        if len(self.report.faults) < MAX_KEPT:
            self.report.faults.append(finding)
        self.tell(finding)

    def note(self, message: str) -> None:
        """Adds a note, once for each member: what a tool does to one record, it does to all."""
        notes = self.report.notes
        said = any(it.message == message and it.member == self.member for it in reversed(notes))
        if not said and len(notes) < MAX_KEPT:
            notes.append(Finding(False, message, self.member, self.offset, self.line, self.url))
            self.tell(notes[-1])

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Reports damage inside the block as a fault, so that the check goes on after it."""
        try:
            with reading():
                yield
        except BadArchive as error:
            # Some readers name the member themselves.
            self.fault(error.cause if self.member.endswith(error.place) else str(error))
        except UnicodeDecodeError:  # From zipfile.
            self.fault("its name in the ZIP file is damaged")


def stated_digest(text: object, what: str, place: Place) -> Digest | None:
    """Parses a digest that the file states about itself, and reports one that is not valid.

    The specifications allow any algorithm, so one that is unknown here is no fault.
    """
    digest = Digest.parse(text)
    if digest is None and text:
        labelled = _LABELLED.fullmatch(str(text))
        if labelled and not _KNOWN.fullmatch(labelled[1]):
            place.note(f"{what} was not checked: it uses the unknown algorithm {labelled[1]}")
        else:
            place.fault(f"{what} is not a valid digest: {text!s:.200}")
    return digest
