"""Runs the steps that read an uploaded file, without their sandbox."""

from functools import partial
from io import BytesIO

from crawlyard.archive.salvage import Damage
from crawlyard.archive.untrusted import Allowance
from crawlyard.archive.wacz import Description
from crawlyard.archive.warc_pages import Parts
from crawlyard.clock import now
from crawlyard.content import uploaded


def step(function, data):
    return list(uploaded.take_step(function, Allowance.for_size(len(data)), BytesIO(data)))[:-1]


def _is_wacz(data):
    return uploaded.is_zip(data[: uploaded.SNIFF_BYTES])


def _segment(data):
    return step(partial(uploaded.segment, Parts(), None), data)


def packed(data):
    *pieces, layout, _ = _segment(data)
    packing = partial(uploaded.wacz, layout, Description("site", now()), None)
    return b"".join(step(packing, b"".join(it for it in pieces if isinstance(it, bytes))))


def pages(data):
    found = step(uploaded.survey, data if _is_wacz(data) else packed(data))
    return [page for batch in found if isinstance(batch, list) for page in batch]


def damage(data):
    found = step(uploaded.survey, data) if _is_wacz(data) else _segment(data)
    return [it for it in found if isinstance(it, Damage)]
