"""A photo with its subjects outlined and numbered."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from styleflow_core.domain.protocols import Subject
from styleflow_core.photos.photo import Photo

INK, PAPER = "black", "#ffd54a"


def with_numbers(photo: Photo, subjects: Sequence[Subject]) -> Image.Image:
    image = photo.srgb().copy()
    pen, radius = ImageDraw.Draw(image), max(max(photo.size) / 60, 7)
    for subject in subjects:
        pen.polygon(subject.corners.ravel().tolist(), outline=PAPER, width=round(radius / 7))
    for index, subject in enumerate(subjects):
        # Frames overlap, so the number goes on the subject itself, above its middle.
        place = (subject.corners.mean(0) + 2 * subject.corners[:2].mean(0)) / 3
        x, y = np.clip(place, radius, np.array(photo.size) - radius)
        pen.circle((x, y), radius, PAPER)
        pen.text((x, y), str(index), INK, ImageFont.load_default(1.4 * radius), anchor="mm")
    return image
