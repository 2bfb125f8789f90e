"""Find the cars in a photo, and frame each as the generator's stand."""

import numpy as np
from PIL import Image

from styleflow_cars.detector import Detector
from styleflow_cars.layout import HEIGHT, WIDTH, scale_for
from styleflow_cars.sources import DETECTOR
from styleflow_core.plugin import Subject, fetch, to_tensor

VEHICLES = [3, 6, 8]  # COCO's car, bus and truck: vans and pickups pass for the last two
SIDES = (416, 800)  # the longer side of each look; the second is taken only if the first finds nothing
SURE = 0.7
SMALLEST = 32  # pixels of a box's longer side
MARGINS = 0.04, 0.09  # of the box, across and down: the detector often cuts off a mirror or the roof
CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


class CarFramer:
    def __init__(self) -> None:
        self.detector = Detector(fetch(DETECTOR))

    def __call__(self, photo: Image.Image, /) -> list[Subject]:
        """The cars of an upright RGB photo, largest first."""
        boxes = next(filter(None, (self._boxes(photo, side) for side in SIDES)), [])
        subjects = []
        for box in sorted(boxes, key=lambda box: scale_for(*box[2:])):
            extent = np.array([WIDTH, HEIGHT]) / scale_for(*box[2:])
            subjects.append(Subject(box[:2] + CORNERS * extent, _within(box[2:] / extent), may_grow=True))
        return subjects

    def _boxes(self, photo: Image.Image, side: int) -> list[np.ndarray]:
        """Centre and size, in the photo's pixels. One car is sometimes found twice, as a car and as a truck."""
        size = [max(round(length * side / max(photo.size)), 32) for length in photo.size]
        chances, shares = self.detector(to_tensor(photo.resize((size[0], size[1]), reducing_gap=3)))
        sureness, boxes = chances[:, VEHICLES].sum(1).numpy(), shares.numpy() * np.tile(photo.size, 2)
        kept: list[np.ndarray] = []
        for index in np.argsort(-sureness)[: (sureness > SURE).sum()]:
            box = boxes[index]
            if box[2:].max() >= SMALLEST and all(_overlap(box, other) < 0.7 for other in kept):
                kept.append(box)
        return kept


def _overlap(first: np.ndarray, second: np.ndarray) -> float:
    """Intersection over union."""
    reach = (first[2:] + second[2:]) / 2 - abs(first[:2] - second[:2])
    common = reach.clip(0, np.minimum(first[2:], second[2:])).prod()
    return common / (first[2:].prod() + second[2:].prod() - common)


def _within(shares: np.ndarray) -> np.ndarray:
    """A mask of the car's box, which is in the middle of the frame and has these shares of its width and height."""
    across, down = (
        abs(np.arange(side) + 0.5 - side / 2) <= side * share * (0.5 + margin)
        for side, share, margin in zip((WIDTH, HEIGHT), shares, MARGINS, strict=True)
    )
    return np.outer(down, across).astype(float)
