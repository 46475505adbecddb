"""What a reader can do on each live site, they can do in its archive."""

import pytest

from tests.fidelity.catalogue import EXAMPLES
from tests.fidelity.judge import judging

pytestmark = [pytest.mark.outside, pytest.mark.timeout(1800)]
# A click's POST is not sent unless it surely only reads. The crawl has to say so.
HELD_BACK = {"market": "read by POST", "parish-blog": "admin-ajax.php"}
MISSED = HELD_BACK | {"plyr-hls": "lowest quality"}  # Replay offers one rendition.
# These need what capture/browser/replay_worker.py mends and adds.
BEYOND_STOCK_PLAYER = {"vary", "negotiated", "framed-consent", "datatables", "allotments"}


@pytest.fixture(scope="module")
def judge(authority):
    with judging(authority) as it:
        yield it


def noes(example, answers):
    return {it.text: no for it, no in zip(example.questions, answers, strict=True) if not no}


@pytest.mark.parametrize("name", EXAMPLES)
def test_replay_answers_as_the_live_site_does(name, judge, org):
    example = EXAMPLES[name]
    assert noes(example, judge.ask_live(example)) == {}, "the live site itself is broken"
    assert_replays(name, judge, judge.crawl(example, org))


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_deduplicated_recrawl_answers_as_well(name, judge, org):
    assert_replays(name, judge, judge.crawl(EXAMPLES[name], org, again=True))


def assert_replays(name, judge, evidence):
    example = EXAMPLES[name]
    missed = noes(example, judge.ask_archive(example, evidence, "own"))
    assert len(missed) == (name in MISSED), missed
    assert all(MISSED[name] in it for it in missed), missed
    assert name not in HELD_BACK or "not_replayable" in str(evidence.crawl.info()["concerns"])
    in_stock = noes(example, judge.ask_archive(example, evidence, "stock"))
    assert len(in_stock) <= len(missed) + (name in BEYOND_STOCK_PLAYER), in_stock
