import os

import pytest

from tests.support.web_ui import Browser


@pytest.fixture(scope="module")
def browser():
    """For one module only: Playwright runs an event loop, which async tests cannot share."""
    with Browser() as it:
        yield it


@pytest.fixture
def visit(browser, stack):
    """Gives a function that opens a window, logged in as a client's user if it is given one."""
    windows = []

    def open_window(client=None, path=None):
        windows.append(browser.window(stack.url, client, os.environ.get("SCREENSHOTS")))
        return windows[-1].go(path) if path is not None else windows[-1]

    yield open_window
    problems = [it for window in windows for it in window.problems]
    for window in windows:
        window.page.context.close()
    assert not problems
