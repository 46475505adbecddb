"""The decision only: nothing here opens a socket."""

import socket

import aiohappyeyeballs
import pytest

from crawlyard.egress.connector import EgressRefused, refusal_in
from crawlyard.egress.guard import EgressGuard

INTERNAL = """127.0.0.1 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 0.0.0.0 0.1.2.3
224.0.0.1 255.255.255.255 192.0.0.9 ::1 :: fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:127.0.0.1
::127.0.0.1 64:ff9b::a00:1 2002:7f00:1::"""


@pytest.mark.parametrize("address", INTERNAL.split())
def test_internal_addresses_are_refused(address):
    assert "--allow-private" in EgressGuard().refusal(address, 80)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:4700::1", "::ffff:93.184.216.34"])
def test_public_addresses_pass(address):
    assert EgressGuard().refusal(address, 80) is None


def test_only_the_allowed_range_opens():
    guard = EgressGuard(["10.1.0.0/16"])
    assert guard.refusal("10.1.2.3", 80) is guard.refusal("::ffff:10.1.2.3", 80) is None
    assert guard.refusal("10.2.0.1", 80)


@pytest.mark.parametrize(
    ("own", "dialled"),
    [
        ("127.0.0.1", "127.0.0.1"),
        ("127.0.0.1", "::1"),
        ("0.0.0.0", "10.0.0.5"),
        ("10.0.0.5", "::ffff:10.0.0.5"),
    ],
)
def test_the_platforms_ports_stay_closed_whatever_is_allowed(own, dialled):
    guard = EgressGuard(["0.0.0.0/0", "::/0"], [(own, 8000)])
    assert "Crawlyard itself" in guard.refusal(dialled, 8000)
    assert guard.refusal(dialled, 8001) is None


async def test_a_refusal_is_still_known_when_aiohttp_has_joined_several():
    def refuse(info):
        raise EgressRefused(f"not {info[4][0]}")

    found = [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (f"127.0.0.{n}", 80)) for n in (1, 2)]
    with pytest.raises(OSError, match="Multiple") as joined:
        await aiohappyeyeballs.start_connection(found, socket_factory=refuse)
    assert refusal_in(joined.value) == "not 127.0.0.2"
    assert refusal_in(PermissionError(13, "A firewall stops Crawlyard")) is None
