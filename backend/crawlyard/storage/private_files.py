"""Writes the files that hold credentials, so that no crash leaves one incomplete or unsaved."""

import os
from pathlib import Path


def write_private(path: Path, text: str) -> None:
    """Replaces the file with one that only its owner can read, and returns once it is on disk."""
    temporary = path.with_name(f"{path.name}.new")
    with open(temporary, "w", opener=lambda at, flags: os.open(at, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    temporary.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)  # The new name is part of the folder, and not of the file.
    finally:
        os.close(folder)
