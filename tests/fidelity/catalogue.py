"""All the fidelity sites, by name."""

from tests.fidelity.example import Example
from tests.fidelity.sites import (
    consent,
    dangers,
    paging,
    panels,
    pictures,
    routes,
    streams,
    transports,
)

EXAMPLES = {
    it.name: it
    for module in (streams, paging, panels, pictures, routes, consent, transports, dangers)
    for it in vars(module).values()
    if isinstance(it, Example)
}
