"""What a crawler remembers of a site. Times are wall-clock, so they hold across workers."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Cookie:
    """A cookie, in the form in which it moves between the jar, the browser and storage."""

    name: str
    value: str
    domain: str
    """With a leading dot if subdomains get it too."""
    path: str = "/"
    expires: float | None = None
    secure: bool = False
    http_only: bool = False
    same_site: str | None = None


@dataclass
class SessionState:
    """All that is stored of a session, so that another worker can take it up."""

    id: str
    cookies: list[Cookie] = field(default_factory=list)
    user_data: dict[str, Any] = field(default_factory=dict)
    user_agent: str | None = None
    proxy: int | None = None
    """Its place among the run's proxies, so that no credential is stored with it."""
    hosts: list[str] = field(default_factory=list)
    """Those that stick to it."""
    score: float = 0
    uses: int = 0
    expires: float | None = None
    retired: bool = False
    login_version: int = 0


Sign = Literal[
    "unauthorized", "sent_to_login", "form", "notice", "check_failed",
    "password", "login_link", "request_refused", "diverted",
]  # fmt: skip
WALLS: frozenset[Sign] = frozenset(
    {"unauthorized", "sent_to_login", "form", "notice", "check_failed"}
)
"""These stand in the place of a page. The other signs can be seen on the page itself."""


@dataclass(frozen=True)
class Observation:
    """What a URL showed, as far as that tells whether the visitor was logged in."""

    url: str
    landing: str
    status: int
    signs: list[Sign] = field(default_factory=list)
    """Those of not being logged in."""
    shows_login: bool = False
    """It has a way to log out, or passes the workflow's `loggedInCheck`."""
    login_link: str | None = None
    words: list[str] = field(default_factory=list)
    is_rendered: bool = False

    @property
    def is_wall(self) -> bool:
        return not WALLS.isdisjoint(self.signs)


@dataclass
class Login:
    """What a person's browser held when they saved a profile."""

    cookies: list[Cookie] = field(default_factory=list)
    local_storage: dict[str, dict[str, str]] = field(default_factory=dict)
    """By origin."""
    origins: list[str] = field(default_factory=list)
    version: int = 0
    last_page: Observation | None = None
    """The one that the browser showed then."""
