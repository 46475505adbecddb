import asyncio
from ipaddress import ip_network
from pathlib import Path

from crawlyard.cli.signals import run_until_signalled
from crawlyard.errors import SetupError
from crawlyard.localstack.data_dir import default_data_dir
from crawlyard.localstack.stack import StackOptions, local_stack
from crawlyard.logs import configure_logging
from crawlyard.settings import load_settings


def allowing(networks: list[str]) -> dict[str, str]:
    """The setting for the ranges of --allow-private, added to those of the environment."""
    for network in ",".join(networks).split(",") if networks else []:
        try:
            ip_network(network.strip(), strict=False)
        except ValueError:
            raise SetupError(
                f"--allow-private takes a range such as 127.0.0.0/8, not {network!r}."
            ) from None
    return {"allow_private": ",".join([*load_settings().allow_private, *networks])}


def run_serve(
    data_dir: Path | None, host: str, port: int, replay_port: int | None, allow_private: list[str]
) -> None:
    settings = load_settings()
    configure_logging("serve", settings.log_level)
    data_dir = data_dir or default_data_dir()
    options = StackOptions(data_dir, host, port, replay_port, allowing(allow_private))

    def show_password(password: str) -> None:
        print(f"Created the superuser {settings.admin_email}. Its password is shown only once.")
        print(f"  Password: {password}", flush=True)

    async def main() -> None:
        async with local_stack(options, show_password) as url:
            print(
                f"Crawlyard is ready at {url}\n"
                f"  Log in:   {url} as {settings.admin_email}\n"
                f"  Data:     {data_dir}\n"
                "Press Ctrl-C to stop.",
                flush=True,
            )
            await asyncio.Event().wait()

    run_until_signalled(main())
