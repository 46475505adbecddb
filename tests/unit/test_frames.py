"""Which frames become part of a page, and what is said of the others."""

import pytest

from crawlyard.content.frames import MAX_FRAME_BYTES, MAX_FRAMES, keep_frames
from crawlyard.content.html import Source
from crawlyard.content.markdown.conversion import Conversion
from crawlyard.scraper.sandboxed import FramesWanted, convert_page

SITE = "https://www.example.com"
PROSE = "<p>" + "A sentence of the article. " * 12 + "</p>"


def converted(markup, served, **how):
    """The page's conversion, and the paths that it asked for."""

    def source(url):
        body = served(url) if callable(served) else served.get(url.removeprefix(SITE))
        return Source(url, "text/html", body.encode()) if isinstance(body, str) else body

    page, frames = Source(f"{SITE}/", "text/html", markup.encode()), {}
    conversion = Conversion(frozenset({"markdown", "rawHtml", "images"}), **how)
    while isinstance(result := convert_page(page, frames, conversion), FramesWanted):
        keep_frames(frames, result.urls, [source(it) for it in result.urls])
    return result, [it.removeprefix(SITE) for it in frames]


def test_a_frame_stands_in_its_place_with_its_own_base_and_encoding():
    inner = "<base href=/b/><title>Inner</title><main><a href=c>Café</a><img srcset='s.png 2x'>"
    served = {"/a/f": Source(f"{SITE}/a/f", "text/html; charset=cp1252", inner.encode("cp1252"))}
    markup = f"<title>Outer</title><article>{PROSE}<iframe src=a/f>No</iframe><p>End</article>"
    result, _ = converted(markup, served)
    blocks = result.fields["markdown"].strip().split("\n\n")
    assert (blocks[0][:10], blocks[2:]) == ("A sentence", ["End"])
    assert blocks[1].startswith(f"[Café]({SITE}/b/c)")
    assert result.fields["images"] == [f"{SITE}/b/s.png"]
    assert (result.fields["rawHtml"], result.metadata["title"]) == (markup, "Outer")


@pytest.mark.parametrize(
    "markup",
    [
        "<frameset cols='0,*'><frame src=/unseen><frameset><frame src=/f></frameset></frameset>",
        "<frameset><frame src=/f><noframes>Get a browser</noframes></frameset>",
        "<iframe src=/unseen srcdoc='<iframe src=f></iframe>'></iframe>",
        "<iframe src=https://docs.example.com/f></iframe>",
        "<iframe src=about:blank data-src=/f></iframe>",
        "<iframe src=/moved></iframe>",
        "<object type=text/html data=/f></object>",
        "<iframe src=/f></iframe><iframe src=/#top></iframe>",
    ],
)
def test_ways_to_frame_a_page(markup):
    served = dict.fromkeys(("/f", "https://docs.example.com/f"), "<p>Framed")
    served["/moved"] = "<meta http-equiv=refresh content='0;url=/f'>Moved"
    result, asked = converted(markup, served)
    assert (result.fields["markdown"].strip(), result.warnings) == ("Framed", [])
    assert "/unseen" not in asked


@pytest.mark.parametrize(
    "frame",
    [
        "<iframe src=https://ads.example.net/f></iframe>",
        "<iframe src=/f hidden></iframe>",
        "<iframe src=/f width=1 height=1></iframe>",
        "<iframe src=/f style='border:0;height:0'></iframe>",
        "<div style='display: none'><iframe src=/f></iframe></div>",
        "<noscript><iframe src=/f></iframe></noscript>",
        "<iframe src=/f class=unwanted></iframe>",
        "<object data=/film.swf></object>",
    ],
)
def test_frames_that_are_no_part_of_the_page_are_not_asked_for(frame):
    result, asked = converted(PROSE + frame, {}, exclude_tags=(".unwanted",))
    assert (asked, result.warnings) == ([], [])


@pytest.mark.parametrize(
    ("markup", "served", "said"),
    [
        ("<iframe src=/f>", {}, "/f could not be read"),
        ("<iframe src=/f>", {"/f": "a" * (MAX_FRAME_BYTES + 1)}, "/f could not be read"),
        ("<iframe src=/f>", {"/f": Source(SITE, "application/pdf", b"%PDF")}, "holds a file"),
        ("<iframe src=/f>", {"/f": Source("https://b.test/", "", b"<p>")}, "from another site"),
        ("<iframe src=/f/>", lambda url: f"{url}<iframe src=f/>", "nested too deeply"),
        ("".join(f"<iframe src={n}></iframe>" for n in range(99)), str, "Only the first 20"),
    ],
    ids=range(6),
)
def test_no_frame_is_lost_in_silence(markup, served, said):
    result, asked = converted(markup, served)
    assert said in " ".join(result.warnings)
    assert len(asked) <= MAX_FRAMES
