"""Several pictures as one file: a labelled sheet, a GIF or an MP4."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from styleflow_core.photos.metadata import EDITED, is_our_picture
from styleflow_core.photos.opening import file_of
from styleflow_core.photos.saving import save_picture
from styleflow_core.storage.atomic import atomic_path
from styleflow_core.storage.outputs import check_output

ANIMATIONS = (".gif", ".mp4")
FRAMES_A_SECOND = 12
# Untagged, a player guesses the colours from the frame's size. These are sRGB's.
H264_OPTIONS = {
    "crf": "18",
    "colorspace": "bt709",
    "color_primaries": "bt709",
    "color_trc": "iec61966-2-1",
    "color_range": "tv",
}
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


def save_sheet(
    rows: Iterable[Iterable[tuple[Image.Image, str]]],
    path: str | Path,
    side: int = 256,
    *,
    overwrite: bool = False,
) -> None:
    """Write rows of pictures, each with its label."""
    given = [list(row) for row in rows]
    page = sheet([[labelled(image, label, side) for image, label in row] for row in given])
    inputs = [file_of(image) for row in given for image, _ in row]
    save_picture(page, Path(path), inputs=inputs, overwrite=overwrite)


def save_animation(frames: Iterable[Image.Image], path: Path, *, overwrite: bool = False) -> None:
    """A GIF plays there and back, for ever. An MP4 is H.264, which browsers and phones play."""
    check_output(path, is_our_sheet, overwrite=overwrite)
    remaining = iter(frames)
    first = next(remaining)
    with atomic_path(path) as scratch:
        if path.suffix.lower() == ".mp4":
            _write_video(first, remaining, scratch)
        else:
            rest = list(remaining)
            duration = 1000 // FRAMES_A_SECOND
            frames = rest + rest[-2::-1]
            first.save(
                scratch, save_all=True, append_images=frames, duration=duration, loop=0, comment=EDITED
            )


def is_our_sheet(path: Path) -> bool:
    """Still or moving."""
    if path.suffix.lower() != ".mp4":
        return is_our_picture(path)
    import av

    with suppress(av.FFmpegError), path.open("rb") as file, av.open(file, "r", "mp4") as container:
        return container.metadata.get("comment") == EDITED
    return False


def _write_video(first: Image.Image, rest: Iterator[Image.Image], path: Path) -> None:
    import av
    from av.video.reformatter import ColorRange, Colorspace

    # FFmpeg is given the open file, since it reads a name as a URL.
    with path.open("wb") as file, av.open(file, "w", "mp4") as container:
        container.metadata["comment"] = EDITED
        width, height = first.width & ~1, first.height & ~1  # chroma is at half size
        stream = container.add_stream("h264", FRAMES_A_SECOND, H264_OPTIONS, width=width, height=height)
        for frame in chain([first], rest):
            rgb = av.VideoFrame.from_ndarray(np.array(frame.crop((0, 0, width, height))), format="rgb24")
            yuv = rgb.reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            container.mux(stream.encode(yuv))
        container.mux(stream.encode())
