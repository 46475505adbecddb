import asyncio
from pathlib import Path

from crawlyard.cli.allow_private import allowing
from crawlyard.cli.signals import run_until_signalled
from crawlyard.localstack.data_dir import default_data_dir
from crawlyard.localstack.stack import StackOptions, local_stack
from crawlyard.logs import configure_logging
from crawlyard.settings import load_settings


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
