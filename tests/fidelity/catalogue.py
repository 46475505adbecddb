"""All the fidelity sites, by name."""

from tests.fidelity.example import Example
from tests.fidelity.sites import (
    apps,
    consent,
    dangers,
    exchanges,
    handmade,
    listings,
    paging,
    panels,
    pictures,
    players,
    routes,
    services,
    showings,
    streams,
    transports,
    viewers,
    ways,
    widgets,
)

_MODULES = (streams, paging, panels, pictures, routes, consent, transports, dangers)
_MODULES += (widgets, viewers, apps)
_MODULES += (players, handmade, ways, exchanges)
_MODULES += (showings, listings, services)
EXAMPLES = {
    it.name: it for module in _MODULES for it in vars(module).values() if isinstance(it, Example)
}
