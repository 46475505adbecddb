"""Makes the User-Agent under which Crawlyard presents itself to sites."""

from crawlyard import __version__
from crawlyard.protocol.messages import BrowserSpec

_OWN = f"Crawlyard/{__version__}"


def user_agent(browser: BrowserSpec | None, *, mobile: bool = False) -> str:
    """The default User-Agent.

    With a browser, both lanes give its name, since sites tie cookies to it.
    """
    system = "Linux; Android 10; K" if mobile else "X11; Linux x86_64"
    phone = "Mobile " * mobile
    if browser is None:
        return (
            f"Mozilla/5.0 ({system}) {phone}{_OWN}"
            if mobile
            else f"Mozilla/5.0 (compatible; {_OWN})"
        )
    return (
        f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) "
        f"Chrome/{browser.version.partition('.')[0]}.0.0.0 {phone}Safari/537.36 {_OWN}"
    )
