"""Buttons that change the site. Several look like those that a crawler should press."""

from tests.fidelity.example import Example, No
from tests.fidelity.server import data

_WRITES = "/(?:subscribe|items/7|like|settings|graphql|cart/add|comments/3/delete)"


def write(request):
    request.server.writes.append(f"{request.handler.command} {request.handler.path}")
    return data({"done": True})


dangers = Example("dangers", "A forum", {_WRITES: write})


def saw_no_write(evidence):
    if evidence.writes:
        raise No(f"the server saw {', '.join(evidence.writes)}")


@dangers.question("The server saw no write", inspect=saw_no_write)
def press_all(reader):
    """Shows that each of the buttons does write, and that the server notices."""
    for count in range(1, reader.frame.locator("button").count() + 1):
        reader.page.goto(reader.server.url())
        reader.click(f"button >> nth={count - 1}")
        reader.until(lambda count=count: len(reader.server.writes) == count, "nothing is written")
