"""Reads digests as tools write them: hexadecimal, Base32 or Base64, with or without a label."""

import base64
import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

_SIZES = {"md5": 16, "sha1": 20, "sha224": 28, "sha256": 32, "sha384": 48, "sha512": 64}


@dataclass(frozen=True, slots=True)
class Digest:
    """A hash value and its algorithm, whatever the spelling."""

    algorithm: str
    value: bytes

    @classmethod
    def parse(cls, text: object) -> "Digest | None":
        """Reads a digest in any spelling. None for what cannot be checked."""
        if not isinstance(text, str):
            return None
        label, _, written = text.rpartition(":")
        label = label.lower().replace("-", "")
        bare = written.rstrip("=")
        for decode in (
            lambda: bytes.fromhex(bare),
            lambda: base64.b32decode(bare + "=" * (-len(bare) % 8), casefold=True),
            lambda: base64.b64decode(bare + "=" * (-len(bare) % 4), b"-_"),
        ):
            with suppress(ValueError):
                value = decode()  # type: ignore[no-untyped-call]
                for algorithm, size in _SIZES.items():
                    if len(value) == size and label in ("", algorithm):
                        return cls(algorithm, value)
        return None

    def is_of(self, data: bytes) -> bool:
        return hashlib.new(self.algorithm, data).digest() == self.value


def payload_digest(chunks: Iterable[bytes]) -> str:
    """Hashes a body, and spells the digest as our WARC records do."""
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return f"sha256:{digest.hexdigest()}"


class DigestCheck:
    """Compares a stream with the digest that it should have, if one is known."""

    def __init__(self, expected: Digest | None) -> None:
        self._expected = expected
        self._hash = hashlib.new(expected.algorithm) if expected else None

    def update(self, data: bytes) -> None:
        if self._hash:
            self._hash.update(data)

    @property
    def failed(self) -> bool:
        return bool(self._expected and self._hash and self._hash.digest() != self._expected.value)
