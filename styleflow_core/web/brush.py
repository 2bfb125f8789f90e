"""The brush's strokes as a mask, like one given to `--mask`."""

from collections.abc import Sequence

from PIL import Image, ImageChops, ImageDraw, ImageFilter

from styleflow_core.web.recipes import Stroke

SIDE = 2048
FEATHER = 0.006  # of the longer side


def mask_of(strokes: Sequence[Stroke], size: tuple[int, int]) -> Image.Image:
    """Black wherever it is protected. The soft edge lies outside that."""
    width, height = (max(round(SIDE * side / max(size)), 1) for side in size)
    mask = Image.new("L", (width, height), 255)
    pen = ImageDraw.Draw(mask)
    for stroke in strokes:
        points = [(x * width, y * height) for x, y in stroke.points]
        radius, level = stroke.radius * SIDE, 0 if stroke.protects else 255
        pen.line(points, level, round(2 * radius))
        for point in points:
            pen.circle(point, radius, level)
    soft = mask.filter(ImageFilter.GaussianBlur(FEATHER * SIDE)).point(lambda level: max(2 * level - 255, 0))
    return ImageChops.darker(mask, soft)
