"""Consent dialogs, over a page with an embed from another host that needs a yes."""

from tests.fidelity.colours import share_of
from tests.fidelity.example import Example, No
from tests.fidelity.server import document
from tests.support.archives import Download

_EMBED = {"/embed/42": document("Embedded", "<p>The embedded interview.</p>")}

cookieconsent = Example("cookieconsent", "A magazine", _EMBED)
klaro = Example("klaro", "A university", _EMBED)
own_consent = Example("own-consent", "A newspaper", _EMBED)


def accept(reader, button):
    """An archive may remember the crawler's yes, and then there is nothing to press."""
    embed = "The embedded interview."
    reader.until(lambda: reader.can_see(button) or reader.can_see(embed), "no dialog shows")
    if not reader.can_see(embed):
        reader.press(button)
    reader.sees(embed)


def shows_the_page(evidence):
    (page,) = (it for it in evidence.crawl.pages() if it["url"] == f"{evidence.origin}/")
    made = Download(evidence.wacz).resources
    if b"We use cookies" in made.get(f"urn:text:{page['url']}", b""):
        raise No("the page's text has the dialog's")
    view = made.get(f"urn:view:{page['url']}")
    if not view or share_of("cover", view) < 0.05:
        raise No("the dialog covers the screenshot")


@cookieconsent.question(
    "The text and the screenshot are free of the dialog", inspect=shows_the_page
)
def uncover(reader):
    reader.press("Accept all")
    reader.sees_picture("cover")


@cookieconsent.question("The embed shows after accepting")
def accept_all(reader):
    accept(reader, "Accept all")


@klaro.question("The embed shows after accepting")
def accept_klaro(reader):
    accept(reader, "That's ok")


@own_consent.question("The embed shows after accepting a home-made dialog")
def agree(reader):
    accept(reader, "I agree")
