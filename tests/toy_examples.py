"""Examples to learn from: the toy's last band, which none of its attributes reads, is more or less red or blue."""

import numpy as np
import torch
from torch.nn import functional as F
from toy_domain import Bands

from styleflow_core.plugin import to_image

RED, BLUE = 0, 2


class Colours(torch.nn.Module):
    """Stands in for the perceptual network: each place's colour and stripes. It is quick, and downloads nothing."""

    def __init__(self, *_, **__):
        super().__init__()

    def forward(self, pictures):
        stripes = pictures[:, :1].diff(dim=3).abs()
        maps = [F.adaptive_avg_pool2d(each, 14) for each in (pictures, stripes)]
        return [torch.cat([*maps, torch.full_like(maps[1], 3)], 1)]


def drawn(seeds):
    generator = Bands()
    with torch.no_grad():
        pictures = generator.synthesize(generator.broadcast(generator.draw(list(seeds), 1)))
    return [to_image(picture) for picture in pictures]


def ground(image, channel=RED):
    """The truth, from −1 to 1."""
    return np.asarray(image)[-1, 0, channel] / 127.5 - 1


def write_sides(folder, key=ground, count=12, names=("yes", "no")):
    """The most and the least of 60 pictures."""
    ranked = sorted(drawn(range(100, 160)), key=key)
    for name, images in zip(names, (ranked[-count:], ranked[:count]), strict=True):
        (folder / name).mkdir(parents=True)
        for index, image in enumerate(images):
            image.save(folder / name / f"{index}.png")
    return [folder / name for name in names]
