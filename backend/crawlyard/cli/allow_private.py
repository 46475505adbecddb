"""Turns the --allow-private option of several commands into the setting of that name."""

from ipaddress import ip_network

from crawlyard.errors import SetupError
from crawlyard.settings import load_settings

NOT_WITH_SERVER = "With --server, the server decides: start it with --allow-private."


def allow_private_setting(networks: list[str]) -> dict[str, str]:
    """The setting for the ranges of --allow-private, added to those of the environment."""
    for network in ",".join(networks).split(",") if networks else []:
        try:
            ip_network(network.strip(), strict=False)
        except ValueError:
            raise SetupError(
                f"--allow-private takes a range such as 127.0.0.0/8, not {network!r}."
            ) from None
    return {"allow_private": ",".join([*load_settings().allow_private, *networks])}
