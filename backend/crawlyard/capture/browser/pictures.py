"""Makes a screenshot small enough to archive, and its thumbnail.

Text on flat colour needs few colours, and takes a third of the bytes with a palette. A picture that
a palette would spoil stays as Chromium encoded it, since packing a photograph harder saves a fifth
for several times the CPU. Either way the bytes follow from the pixels alone, so that a page which
has not changed keeps its digest.
"""

import io
from collections import Counter
from functools import reduce
from itertools import chain
from typing import cast

from PIL import Image, ImageChops

Colour = tuple[int, int, int]

THUMBNAIL = (640, 360)
THUMBNAIL_QUALITY = 60
PNG_LEVEL = 6

MAX_ERROR = 24
"""In any channel of any pixel. QA's pixelmatch sees no difference of less than 26."""
BLOCK = 9
"""The side of the squares whose mean colour must hold. Errors at the edges of letters cancel out in
one, and the bands of a gradient do not."""
MAX_SHIFT = 2
MAX_SHIFTED_SHARE = 0.002
"""Of the blocks: those that shift further, or are smooth and lose their exact colour. It leaves
room for a few icons."""

_PALETTE_SIZE = 256
_TOO_MANY_COLOURS = 2**14
_SHADE_STEP = 16
# Pillow matches pixels to a palette by the top six bits of each channel. These 64 levels keep the
# near-whites apart, of which backgrounds and shadows are made.
_LEVELS = [4 * (it // 5 if it < 240 else it - 192) for it in range(256)]


def view_and_thumbnail(png: bytes) -> tuple[bytes, bytes]:
    """A PNG and a JPEG of a screenshot. It blocks for some tens of milliseconds."""
    image = _decode(png)
    return _smallest(png, image), _thumbnail(image)


def compact_view(png: bytes) -> bytes:
    """The PNG of `view_and_thumbnail` alone."""
    return _smallest(png, _decode(png))


def _decode(png: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(png), formats=["PNG"])
    return image if image.mode == "RGB" else image.convert("RGB")


def _thumbnail(image: Image.Image) -> bytes:
    small = image.resize(THUMBNAIL, Image.Resampling.BOX, reducing_gap=1)
    small.save(jpeg := io.BytesIO(), "JPEG", quality=THUMBNAIL_QUALITY, optimize=True)
    return jpeg.getvalue()


def _smallest(png: bytes, image: Image.Image) -> bytes:
    if (indexed := _with_palette(image)) is None:
        return png
    indexed.save(packed := io.BytesIO(), "PNG", compress_level=PNG_LEVEL)
    return min(png, packed.getvalue(), key=len)


def _with_palette(image: Image.Image) -> Image.Image | None:
    """None if a palette would not be true to the image."""
    counted = cast("list[tuple[int, Colour]] | None", image.getcolors(_TOO_MANY_COLOURS))
    if counted is None:
        return None
    means = image.reduce(BLOCK)
    colours = [colour for _, colour in sorted(counted, reverse=True)]
    areas, allowed = _area_colours(image, means), MAX_SHIFTED_SHARE * means.width * means.height
    palette = _choose_palette(colours, [it for it, _ in areas.most_common()])
    if palette is None or areas.total() - sum(areas[it] for it in palette) > allowed:
        return None
    indexed = _apply(palette, image)
    shifts = _errors(means, indexed.convert("RGB").reduce(BLOCK)).histogram()
    return indexed if sum(shifts[MAX_SHIFT + 1 :]) <= allowed else None


def _area_colours(image: Image.Image, means: Image.Image) -> Counter[Colour]:
    """Counts the colours of backgrounds and gradients, where a block's centre has its mean colour.

    Such a block's corner counts too, or a gradient could pass with one band for each block.
    """
    centres, corners = (
        image.transform(means.size, Image.Transform.AFFINE, (BLOCK, 0, offset, 0, BLOCK, offset))
        for offset in (0, -(BLOCK // 2))
    )
    smooth = _same(centres, means)
    sloping = ImageChops.subtract(smooth, _same(centres, corners))
    return _count(centres, smooth) + _count(corners, sloping)


def _choose_palette(colours: list[Colour], of_areas: list[Colour]) -> list[Colour] | None:
    """Areas keep their own colours. The rest get few shades, which is what makes text small."""
    shades: dict[Colour, Colour] = {}
    for red, green, blue in chain(of_areas, colours):
        shade = red // _SHADE_STEP, green // _SHADE_STEP, blue // _SHADE_STEP
        shades.setdefault(shade, (red, green, blue))
    palette = _distinct([*of_areas, *shades.values()])[:_PALETTE_SIZE]
    each = Image.frombytes("RGB", (len(colours), 1), bytes(chain.from_iterable(colours)))

    def too_far() -> list[Colour]:
        errors = _errors(each, _apply(palette, each).convert("RGB")).tobytes()
        return [it for it, error in zip(colours, errors, strict=True) if error > MAX_ERROR]

    palette = _distinct(palette + too_far())
    return None if len(palette) > _PALETTE_SIZE or too_far() else palette


def _distinct(colours: list[Colour]) -> list[Colour]:
    """Leaves out each colour that Pillow could not tell from an earlier one."""
    first: dict[Colour, Colour] = {}
    for red, green, blue in colours:
        first.setdefault((_LEVELS[red], _LEVELS[green], _LEVELS[blue]), (red, green, blue))
    return list(first.values())


def _apply(palette: list[Colour], image: Image.Image) -> Image.Image:
    channels = bytes(chain.from_iterable(palette))
    levelled = Image.new("P", (1, 1))
    levelled.putpalette([_LEVELS[it] for it in channels])
    indexed = image.point(_LEVELS * 3).quantize(palette=levelled, dither=Image.Dither.NONE)
    indexed.putpalette(channels)
    return indexed


def _errors(one: Image.Image, other: Image.Image) -> Image.Image:
    """Each pixel's greatest difference in any channel."""
    return reduce(ImageChops.lighter, ImageChops.difference(one, other).split())


def _same(one: Image.Image, other: Image.Image) -> Image.Image:
    """A mask of the pixels that are equal."""
    return _errors(one, other).point([255] + [0] * 255)


def _count(image: Image.Image, mask: Image.Image) -> Counter[Colour]:
    found = Image.merge("RGBA", [*image.split(), mask]).getcolors(image.width * image.height)
    counted = sorted(cast("list[tuple[int, tuple[int, int, int, int]]]", found))
    return Counter({it[:3]: number for number, it in counted if it[3]})
