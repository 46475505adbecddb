"""Routes reach data only through services, and every change has an audit entry to write."""

import inspect
from dataclasses import dataclass

import pytest

from crawlyard.api.services import USED
from crawlyard.settings import Settings
from crawlyard.wiring import Factory, Wiring
from tests.support.use_cases import routes_with_a_role

CHANGES_NOTHING = {
    "check_scope",
    "check_seeds",
    "map_site",
    "parse_upload",
    "ping_browser",
    "scrape_page",
    "search_web",
    "try_scrape",
    "validate_custom_behaviour",
}
WRITING = [
    it
    for it in routes_with_a_role()
    if it.method not in ("GET", "HEAD") and it.name not in CHANGES_NOTHING
]


class Clock:
    pass


@dataclass
class Alarm:
    name: str
    clock: Clock


@dataclass
class House:
    clock: Clock
    new_alarm: Factory[Alarm]


def test_routes_name_only_services_and_the_settings():
    assert len(USED) > 20
    others = {it for it in USED if not it.__module__.startswith("crawlyard.actions.")}
    assert others == {Settings}


@pytest.mark.parametrize("route", WRITING, ids=lambda it: it.name)
def test_a_use_case_of_each_change_names_its_audit_action(route):
    sources = [inspect.getsource(inspect.getmodule(it.service)) for it in route.use_cases]
    assert any(f'"{route.name}"' in it and "_audit." in it for it in sources), route.use_cases


def test_a_service_is_built_once_and_a_factory_makes_many():
    wiring = Wiring(Clock())
    house = wiring.get(House)
    first, second = house.new_alarm("first"), house.new_alarm("second")
    assert wiring.get(House) is house
    assert (first.name, second.name) == ("first", "second")
    assert first.clock is second.clock is house.clock


def test_what_cannot_be_wired_is_named():
    with pytest.raises(TypeError, match="Alarm needs a <class 'str'>"):
        Wiring(Clock()).get(Alarm)
