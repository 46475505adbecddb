"""Errors that a user can act on. They know nothing of HTTP; the api gives each kind a status."""

import errno


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


class CrawlyardError(Exception):
    """`code` is for programs and never changes; the message is for people."""

    def __init__(self, code: str, message: str | None = None) -> None:
        super().__init__(message or code)
        self.code = code


class Invalid(CrawlyardError):
    """The request cannot be carried out as it stands."""


class InvalidField(Invalid):
    """One field of a request is refused. A form can word that itself, from `field` and `cause`."""

    def __init__(self, code: str, message: str, field: str, cause: str) -> None:
        super().__init__(code, message)
        self.field = field
        self.cause = cause


class Unauthenticated(CrawlyardError):
    pass


class Forbidden(CrawlyardError):
    pass


class NotFound(CrawlyardError):
    pass


class Conflict(CrawlyardError):
    pass


class TooLarge(CrawlyardError):
    pass


class Throttled(CrawlyardError):
    pass


class TimedOut(CrawlyardError):
    pass


class RemoteTimedOut(CrawlyardError):
    """A server that the user has named did not answer in time."""


class Unprocessable(CrawlyardError):
    """The request is sound, but the site, the document or the model let it down."""


class Unavailable(CrawlyardError):
    """A server that we depend on is away; trying again later may work."""


class FileDamaged(CrawlyardError):
    """Object storage has lost or changed a file. Trying again does not help."""

    CODE = "file_damaged"

    def __init__(self, message: str) -> None:
        super().__init__(self.CODE, message)


class SetupError(Exception):
    """A command cannot go on. The message is one sentence, shown without a traceback."""
