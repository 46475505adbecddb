"""The real values of the constants that the other tests replace to run faster."""

from importlib import import_module

import pytest

from crawlyard.capture import robots
from crawlyard.controller import main as controller
from crawlyard.domain.accounts.passwords import hash_password, password_matches
from crawlyard.domain.tasks.store import back_off
from crawlyard.storage import mongo
from crawlyard.worker import access, outbox
from tests.support.quick.sitecustomize import CONSTANTS


@pytest.mark.parametrize("module", CONSTANTS)
def test_each_replaced_constant_exists(module):
    assert CONSTANTS[module]().keys() <= vars(import_module(module)).keys()


async def test_passwords_are_hashed_at_the_cost_that_rfc_9106_recommends():
    hashed = await hash_password("a password")
    assert hashed.startswith("$argon2id$v=19$m=65536,t=3,p=4$")
    assert await password_matches("a password", hashed)


def test_a_task_is_tried_again_ever_later_up_to_an_hour():
    assert [back_off(it) for it in (1, 2, 3, 6, 7, 1000)] == [1, 4, 16, 1024, 3600, 3600]


def test_a_workers_timers():
    assert access.BACK_OFF_SECONDS == (2, 4, 8, 16)
    assert (outbox.EARLY_SECONDS, robots.KEEP_FAILURE_SECONDS) == (2, 10)


def test_a_controllers_timers():
    assert (controller.BACKSTOP_SECONDS, controller.SCHEDULE_SECONDS) == (1, 1)
    assert mongo.CHANGES_WAIT_MS == 500
