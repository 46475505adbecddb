"""Sorts HTML's tags into the groups that the markdown writers treat alike."""


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


HEADINGS = names("h1 h2 h3 h4 h5 h6")
LISTS = names("ul ol menu dir")
PREFORMATTED = names("pre xmp listing plaintext")
CELLS = names("td th")
BLOCKS = (HEADINGS | LISTS | PREFORMATTED | CELLS) | names(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form header hgroup hr html legend li main nav p search section "
    "summary table tbody tfoot thead tr"
)
UNREADABLE = names(
    "-comment annotation annotation-xml base canvas datalist embed frame head iframe input link "
    "meta noembed noframes param rp script select source style svg template textarea title track"
)
