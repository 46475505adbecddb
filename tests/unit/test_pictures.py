import io
import random

import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFont

from crawlyard.capture.browser.pictures import MAX_ERROR, compact_view, view_and_thumbnail
from crawlyard.content.likeness import image_likeness

SIZE = (960, 540)


def encoded(image, kind="PNG", **options):
    image.save(data := io.BytesIO(), kind, **{"compress_level": 1, **options})
    return data.getvalue()


def decoded(data):
    return Image.open(io.BytesIO(data))


def page_of_text(paper="white", inks=("#222", "#0645ad", "#b35c00")):
    page, chance = Image.new("RGB", SIZE, paper), random.Random(1)
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(13)
    for top in range(100, SIZE[1], 18):
        line = "".join(chance.choices("etaoin shrdlu", k=140))
        draw.text((10, top), line, chance.choice(inks), font)
    return page


def photograph(size):
    dots = Image.frombytes("RGB", (8, 8), random.Random(1).randbytes(8 * 8 * 3))
    return dots.resize(size, Image.Resampling.BICUBIC)


def gradient(size):
    ramp = Image.linear_gradient("L").resize(size)
    return Image.merge("RGB", [ramp, ramp.point(lambda it: it // 2), ImageChops.invert(ramp)])


@pytest.mark.parametrize("colours", [(), ("#121212", ("#eee", "#8ab4f8"))], ids=["light", "dark"])
def test_text_takes_half_the_bytes_and_looks_the_same(colours):
    page = page_of_text(*colours)
    view = compact_view(shot := encoded(page))
    assert len(view) < len(shot) / 2
    assert (decoded(view).format, decoded(view).size) == ("PNG", SIZE)
    apart = ImageChops.difference(page, decoded(view).convert("RGB"))
    assert max(high for _, high in apart.getextrema()) <= MAX_ERROR
    assert image_likeness(shot, view) == 1


def test_the_largest_error_is_no_difference_to_qa():
    def flat(colour):
        return encoded(Image.new("RGB", (4, 4), colour))

    for corner in range(8):
        moved = tuple(128 + (MAX_ERROR if corner >> it & 1 else -MAX_ERROR) for it in range(3))
        assert image_likeness(flat((128, 128, 128)), flat(moved)) == 1


def test_panels_keep_their_exact_colours():
    page = page_of_text()
    panels = [(254, 254, 254), (252, 252, 252), (248, 249, 250), (238, 238, 238), (255, 204, 0)]
    for n, colour in enumerate(panels):
        page.paste(colour, (100 * n, 0, 100 * n + 90, 90))
    view = decoded(compact_view(encoded(page)))
    assert view.mode == "P"
    assert [view.convert("RGB").getpixel((100 * n + 40, 40)) for n in range(5)] == panels


@pytest.mark.parametrize(
    "picture",
    [
        photograph((600, 400)),
        photograph((100, 100)),
        gradient((400, 500)),
        Image.new("RGB", (300, 90), (14, 14, 14)),
    ],
    ids=["photograph", "small photograph", "gradient", "faint panel"],
)
def test_what_a_palette_would_spoil_is_left_as_it_is(picture):
    page = page_of_text((10, 10, 10), ["white"])
    page.paste(picture)
    assert compact_view(shot := encoded(page)) == shot


def test_the_same_pixels_give_the_same_bytes():
    page = page_of_text()
    shots = encoded(page), encoded(page, compress_level=0), encoded(page.convert("RGBA"))
    assert len({view_and_thumbnail(it) for it in shots}) == 1


def test_a_thumbnail_is_a_small_jpeg():
    page = page_of_text().resize((1920, 1080))
    _, thumbnail = view_and_thumbnail(encoded(page))
    assert (decoded(thumbnail).format, decoded(thumbnail).size) == ("JPEG", (640, 360))
    assert len(thumbnail) < 0.75 * len(encoded(page.reduce(3), "JPEG", quality=80))
