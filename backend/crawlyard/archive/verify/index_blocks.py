"""Checks that an `.idx` file leads to every block of its compressed index."""

import io
from collections.abc import Sequence
from typing import IO

from crawlyard.archive.index import Block, block_lines
from crawlyard.archive.verify.index_lines import OpenMember
from crawlyard.archive.verify.report import Place


def check_blocks(blocks: Sequence[Block], name: str, open_member: OpenMember, at: Place) -> None:
    by_member: dict[str, list[Block]] = {}
    for block in blocks:
        by_member.setdefault(block.member, []).append(block)
    keys = [it.first.rpartition(b" ")[0] + b" " for it in blocks]
    if keys != sorted(keys):
        at.inside(name).fault("the lines are not sorted, so a player can miss captures")
    for member, its_blocks in by_member.items():
        if file := open_member(member):
            _check_member(file, its_blocks, name, at.inside(member))
        else:
            at.inside(name).fault(
                f"it points into {member:.300}, which is missing or cannot be read"
            )


def _check_member(file: IO[bytes], blocks: list[Block], name: str, place: Place) -> None:
    size, reached = file.seek(0, io.SEEK_END), 0
    for block in sorted(blocks, key=lambda it: it.offset):
        here = place.at(offset=block.offset)
        if reached < min(block.offset, size):
            place.at(offset=reached).fault(f"no line of {name} points at this block")
        reached = max(reached, block.offset + block.length)
        if block.offset + block.length > size:
            here.fault(f"{name} places a block here that runs past the end")
            continue
        file.seek(block.offset)
        packed = file.read(block.length)
        if block.digest and not block.digest.is_of(packed):
            here.fault(f"the block does not match its digest in {name}")
            continue
        with here.catching():
            lines = block_lines(packed)
            if not lines or not lines[0].startswith(block.first):
                first = block.first[:300].decode(errors="replace")
                here.fault(f"the block does not start with {first}, as {name} says")
    if reached < size:
        place.at(offset=reached).fault(f"no line of {name} points at this block")
