"""What a fidelity site is: its routes, and the questions that a reader would ask of it."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.fidelity.server import document, markup


class No(Exception):
    """A question's answer is no, for this reason."""


@dataclass
class Question:
    text: str
    read: Callable
    """What a Reader does. It has to succeed on the live site."""
    path: str = "/"
    inspect: Callable | None = None
    """For a question about the crawl: it takes the Evidence, in place of a reading in replay."""


class Example:
    """Its front page is web/NAME.html, unless the routes have one."""

    def __init__(self, name, title, routes=None, *, can_replay=True):
        self.name = name
        self.can_replay = can_replay
        """If not, it is broken for a reader even when every answer is yes."""
        self.routes = dict(routes or {})
        if "/" not in self.routes:
            self.routes["/"] = document(title, markup(name))
        self.questions = []

    def question(self, text, path="/", inspect=None):
        def add(read):
            self.questions.append(Question(text, read, path, inspect))
            return read

        return add
