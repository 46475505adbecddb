"""Lists the migration steps in the order in which they run. A new one goes at the end."""

from collections.abc import Awaitable, Callable

from crawlyard.storage.migrations.delegated_access import tie_to_makers
from crawlyard.storage.migrations.failed_pages import count_failed_pages_apart
from crawlyard.storage.migrations.file_locations import locate_files
from crawlyard.storage.migrations.ledger_fields import parse_ledger_sentences
from crawlyard.storage.migrations.run_details import give_runs_details
from crawlyard.storage.mongo import Database

Step = Callable[[Database], Awaitable[None]]


async def allow_borrowed_bytes(_: Database) -> None:
    """Changes no row. An earlier version must not run, as it would delete what others borrow."""


STEPS: list[Step] = [
    tie_to_makers,
    locate_files,
    give_runs_details,
    parse_ledger_sentences,
    count_failed_pages_apart,
    allow_borrowed_bytes,
]
"""The step at index N takes the schema from version N + 1 to N + 2. Each is safe to repeat."""
