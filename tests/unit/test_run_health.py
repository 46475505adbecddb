from types import SimpleNamespace

from crawlyard.controller.health import RunHealth
from crawlyard.launch.manager import Exit, Observation, exit_with
from crawlyard.protocol.messages import PLATFORM_AWAY_STATUS


def test_ten_crashes_with_no_commit_fail_the_run_and_evictions_do_not_count():
    def after(count, ended, sequence=0):
        run = SimpleNamespace(epoch=1, sequence=sequence, scale=1)
        health.update(run, Observation(exits=[ended] * count))
        return health.reason_to_fail()

    health, crash = RunHealth(), Exit("worker", "exited with status 1")
    assert after(20, Exit("worker", "was evicted", disrupted=True)) is None
    assert after(20, exit_with("worker", PLATFORM_AWAY_STATUS, "exited")) is None
    assert after(9, crash) is after(9, crash, sequence=1) is None
    assert "10 crashes with nothing saved" in after(1, crash, sequence=1)


def test_workers_that_keep_quitting_fail_the_run_but_scaling_down_does_not():
    def after(quits, *, scale=1, sequence=0):
        run = SimpleNamespace(epoch=1, sequence=sequence, scale=scale)
        health.update(run, Observation(exits=[Exit("worker", None)] * quits))
        return health.reason_to_fail()

    health = RunHealth()
    assert after(9) is after(9, sequence=1) is None
    assert "10 workers quit with nothing saved" in after(1, sequence=1)
    health = RunHealth()
    assert after(0, scale=32) is after(31) is None
