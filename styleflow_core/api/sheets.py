"""Several pictures as one file: a labelled sheet, a GIF or an MP4."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from styleflow_core.photos.saving import save_picture
from styleflow_core.storage.atomic import atomic_path

ANIMATIONS = (".gif", ".mp4")
FRAMES_A_SECOND = 12
PAPER, INK = "white", "#222"


def labelled(image: Image.Image, label: str, side: int) -> Image.Image:
    """Reduced to at most `side`, with the label below."""
    tile = image.convert("RGB")
    tile = ImageOps.contain(tile, (side, side), Image.Resampling.LANCZOS) if max(tile.size) > side else tile
    height = max(tile.width // 11, 14)
    tile = ImageOps.expand(tile, (0, 0, 0, height), PAPER)
    font = ImageFont.load_default(min(0.62 * height, 1.9 * tile.width / max(len(label), 1)))
    ImageDraw.Draw(tile).text((tile.width / 2, tile.height - height / 2), label, INK, font, anchor="mm")
    return tile


def sheet(rows: Sequence[Sequence[Image.Image]], gap: int = 4) -> Image.Image:
    width, height = (gap + max(tile.size[axis] for row in rows for tile in row) for axis in (0, 1))
    page = Image.new("RGB", (width * max(map(len, rows)) - gap, height * len(rows) - gap), PAPER)
    for y, row in enumerate(rows):
        for x, tile in enumerate(row):
            page.paste(tile, (x * width, y * height))
    return page


def save_sheet(rows: Iterable[Iterable[tuple[Image.Image, str]]], path: str | Path, side: int = 256) -> None:
    """Write rows of pictures, each with its label."""
    save_picture(sheet([[labelled(image, label, side) for image, label in row] for row in rows]), Path(path))


def save_animation(frames: Iterable[Image.Image], path: Path) -> None:
    """A GIF plays there and back, for ever. An MP4 is H.264, which browsers and phones play."""
    remaining = iter(frames)
    first = next(remaining)
    with atomic_path(path) as scratch:
        if path.suffix.lower() == ".mp4":
            _write_video(first, remaining, scratch)
        else:
            rest = list(remaining)
            duration = 1000 // FRAMES_A_SECOND
            first.save(scratch, save_all=True, append_images=rest + rest[-2::-1], duration=duration, loop=0)


def _write_video(first: Image.Image, rest: Iterator[Image.Image], path: Path) -> None:
    import av

    with av.open(str(path), "w") as container:
        width, height = first.width & ~1, first.height & ~1  # chroma is at half size
        stream = container.add_stream("h264", FRAMES_A_SECOND, {"crf": "18"}, width=width, height=height)
        for frame in chain([first], rest):
            pixels = np.array(frame.crop((0, 0, width, height)))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
