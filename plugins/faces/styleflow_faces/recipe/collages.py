"""Random views of the examples, with neighbours and hands pasted in, since few portraits have them."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from styleflow_faces.alignment import Frame
from styleflow_faces.recipe.examples import Example
from styleflow_faces.region_network import SIDE
from styleflow_faces.regions import CLASSES

UNKNOWN = 255
BACKGROUND, OTHERS, FRONT = map(CLASSES.index, ("background", "others", "front"))
Layer = tuple[np.ndarray, np.ndarray]
"""Pixels and their regions."""


class Collages:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        self.portraits = [example for example in examples if not example.generated]
        self.hands = [example for example in self.portraits if (example.regions == FRONT).mean() > 0.025]

    def batch(self, chosen: Sequence[int], random: np.random.Generator) -> tuple[Tensor, Tensor]:
        pixels, regions = zip(*(self._collage(self.examples[i], random) for i in chosen), strict=True)
        pictures = torch.from_numpy(np.stack(pixels)).permute(0, 3, 1, 2) / 255
        return _retouched(pictures) * 2 - 1, torch.from_numpy(np.stack(regions)[:, ::2, ::2]).long()

    def _collage(self, example: Example, random: np.random.Generator) -> Layer:
        def scatter(deviation: float) -> complex:
            return complex(*random.normal(0, deviation, 2))

        def pick(examples: Sequence[Example]) -> Example:
            return examples[int(random.integers(len(examples)))]

        zoom = (
            1 if example.generated else random.choice([1, random.uniform(1, 2.5), 2.5], p=[0.3, 0.25, 0.45])
        )
        move, turn = scatter(0.05), np.exp(scatter(0.07))

        def view(frame: Frame) -> Frame:
            return Frame(frame.centre + frame.right * move, frame.right * turn).widened(zoom)

        layer = cut(example, view(example.frame))
        if random.random() < 0.25:
            other, aside = (
                pick(self.portraits),
                random.choice([-1, 1]) * random.uniform(1.05, 2) + scatter(0.2),
            )
            frame = Frame(
                other.frame.centre + aside * other.frame.right, other.frame.right * np.exp(scatter(0.12))
            )
            pixels, regions = cut(other, view(frame))
            free = np.isin(layer[1], [BACKGROUND, CLASSES.index("clothes")][: random.integers(1, 3)])
            layer = _pasted(layer, pixels, free & ~np.isin(regions, [BACKGROUND, UNKNOWN]), OTHERS)
        if random.random() < 0.15 and self.hands:
            other = pick(self.hands)
            down, across = np.nonzero(other.regions[::8, ::8] == FRONT)
            right = other.frame.right * np.exp(scatter(0.2))
            frame = Frame(
                8 * complex(np.median(across), np.median(down)) - right * (0.7j + scatter(0.35)), right
            )
            pixels, regions = cut(other, view(frame))
            layer = _pasted(layer, pixels, regions == FRONT, FRONT)
        return (layer[0][:, ::-1], layer[1][:, ::-1]) if random.random() < 0.5 else layer


def cut(example: Example, frame: Frame) -> Layer:
    fine = cv2.warpAffine(example.pixels, frame.to_pixels(2 * SIDE), (2 * SIDE,) * 2, borderValue=(128,) * 3)
    regions = cv2.warpAffine(
        example.regions, frame.to_pixels(SIDE), (SIDE, SIDE), flags=cv2.INTER_NEAREST, borderValue=(UNKNOWN,)
    )
    return cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA), regions


def _pasted(layer: Layer, pixels: np.ndarray, where: np.ndarray, region: int) -> Layer:
    share = cv2.GaussianBlur(where.astype(np.float32), (3, 3), 0.7)
    return cv2.blendLinear(pixels, layer[0], share, 1 - share), np.where(where, np.uint8(region), layer[1])


def _retouched(pictures: Tensor) -> Tensor:
    def factor(deviation: float, channels: int = 1) -> Tensor:
        return (deviation * torch.randn(len(pictures), channels, 1, 1)).exp()

    coloured = pictures.mean(1, keepdim=True).lerp(pictures, factor(0.35))
    return (coloured * factor(0.15) * factor(0.05, 3)).clamp(0, 1) ** factor(0.2)
