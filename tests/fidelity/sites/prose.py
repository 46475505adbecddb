"""Pages with enough served text to look complete without their scripts."""

from tests.fidelity.packages import WEB
from tests.fidelity.server import document, markup
from tests.support.site import Reply

_SENTENCES = "The office stands by the old bridge, and has kept the town's records since 1874. " * 5


def wordy(name, title, posts=""):
    text = markup(name).replace("$PROSE", f"<p>{_SENTENCES}</p>" * 3)
    return document(title, text.replace("$POSTS", posts))


def script(request):
    return Reply((WEB / request.parts[0]).read_text(), mime="text/javascript")
