from datetime import UTC, datetime

import pytest

from crawlyard.domain.orgs.quotas import Quotas, TimeAccount
from crawlyard.domain.workflows.schedule import next_tick
from crawlyard.errors import Invalid

MAY, JUNE = datetime(2026, 5, 31, tzinfo=UTC), datetime(2026, 6, 1, tzinfo=UTC)


def ticks(schedule, start, count):
    moment, found = datetime.fromisoformat(f"{start}Z"), []
    for _ in range(count):
        moment = next_tick(schedule, "Europe/Copenhagen", moment)
        found.append(f"{moment:%d %H:%M}")
    return found


def test_local_time_holds_across_daylight_saving_changes():
    assert ticks("0 8 * * *", "2026-03-28T00:00", 2) == ["28 07:00", "29 06:00"]
    assert ticks("0 8 * * *", "2026-10-24T00:00", 2) == ["24 06:00", "25 07:00"]


def test_a_time_that_is_skipped_or_repeated_fires_once():
    assert ticks("30 2 * * *", "2026-03-28T12:00", 2) == ["29 01:00", "30 00:30"]
    assert ticks("30 2 * * *", "2026-10-24T12:00", 2) == ["25 00:30", "26 01:30"]
    assert ticks("30 2 * * *", "2026-10-25T01:10", 1) == ["26 01:30"]


def test_shorthands_and_no_schedule():
    assert ticks("@daily", "2026-01-01T00:00", 1) == ticks("0 0 ? * *", "2026-01-01T00:00", 1)
    assert next_tick(" ", "UTC", MAY) is None


@pytest.mark.parametrize(
    "schedule", ["daily", "* * * * * *", "61 * * * *", "0 0 30 2 *", "*/0 * * * *", "² * * * *"]
)
def test_bad_schedules(schedule):
    with pytest.raises(Invalid, match="schedule"):
        next_tick(schedule, "UTC", MAY)


def test_time_is_drawn_from_the_month_then_gifts_then_extras():
    quotas = Quotas(maxExecMinutesPerMonth=1, giftedExecMinutes=1, extraExecMinutes=1)
    account = (
        TimeAccount().regranted(Quotas(), quotas).charged(quotas, MAY, 50).charged(quotas, MAY, 80)
    )
    drawn = (account.monthly_exec_seconds, account.gifted_exec_seconds, account.extra_exec_seconds)
    assert drawn == ({"2026-05": 60}, {"2026-05": 60}, {"2026-05": 10})
    assert (account.seconds_left(quotas, MAY), account.seconds_left(quotas, JUNE)) == (50, 110)
    overdrawn = account.charged(quotas, MAY, 500)
    assert (overdrawn.seconds_left(quotas, MAY), overdrawn.crawl_exec_seconds) == (
        0,
        {"2026-05": 630},
    )
    assert account.regranted(quotas, Quotas()).extra_exec_seconds_available == 0


def test_qa_is_logged_and_draws_on_no_allowance():
    quotas = Quotas(maxExecMinutesPerMonth=1, giftedExecMinutes=1)
    account = TimeAccount().regranted(Quotas(), quotas).charged(quotas, MAY, 90, for_qa=True)
    assert account.seconds_left(quotas, MAY) == 120
    assert account.qa_crawl_exec_seconds == {"2026-05": 90}


def test_without_an_allowance_time_is_only_logged():
    account = TimeAccount().charged(Quotas(), MAY, 5)
    assert (account.seconds_left(Quotas(), MAY), account.monthly_exec_seconds) == (None, {})
