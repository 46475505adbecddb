"""`crawlyard verify`: prints each finding as it is made, and then the verdict."""

import io
import sqlite3
import sys
from pathlib import Path

from crawlyard.archive.verify import Finding, Report, verify

SOUND, FAULTY, NOT_CHECKED = 0, 1, 2


def run_verify(path: Path) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    # A ZIP file is read from its end, and opening a pipe can wait for ever.
    try:
        if path.exists() and not path.is_file():
            return _not_checked(
                path, "it is a folder" if path.is_dir() else "it is not a plain file"
            )
        report = verify(path, _show)
    except BrokenPipeError:
        raise  # The reader has seen enough, and Typer ends quietly.
    except OSError as error:
        return _not_checked(path, error.strerror or str(error))
    except sqlite3.Error as error:
        return _not_checked(path, f"the temporary folder cannot be used ({error})")
    verdict = "is sound" if report.is_sound else f"has {_counted(report.fault_count, 'fault')}"
    print(f"{path} {verdict}.{_extent(report)}")
    return SOUND if report.is_sound else FAULTY


def _show(finding: Finding) -> None:
    print(f"{'fault' if finding.is_fault else 'note':<6} {finding}")


def _not_checked(path: Path, reason: str) -> int:
    print(f"crawlyard: {path} could not be checked: {reason}.", file=sys.stderr)
    return NOT_CHECKED


def _extent(report: Report) -> str:
    if not report.members:
        return ""
    return (
        f" Checked {_counted(report.members, 'member')}, {_counted(report.records, 'record')}"
        f" with {_counted(report.digests, 'digest')}, {_counted(report.index_lines, 'index line')}"
        f" and {_counted(report.pages, 'page')}."
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
