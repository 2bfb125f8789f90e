"""Model-labelled regions for the segmenter to learn from.

A small classifier reads DINOv2's patches. It learns from the outlines of parts, each of which allows only some
regions, and from `seeds.json`: patches from clusters that a model named. On a vivid car, colour then says which
pixels are paint, and the classifier learns from that too, which carries over to black, white and grey ones.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_cars.dino import CHANNELS
from styleflow_cars.paint_colour import colour_evidence
from styleflow_cars.recipe.regions.disguises import vivid_paint
from styleflow_cars.recipe.regions.photos import PARTS, CarPhoto
from styleflow_cars.region_network import GRID, PAINT, PIXELS
from styleflow_cars.regions import CAR, CLASSES
from styleflow_core.plugin import guided_filter, quick_precision, resize, to_tensor

SEEDS = Path(__file__).with_name("seeds.json")
"""For each region and photo, patch numbers in `GRID`."""
SIZE = PIXELS * GRID[0], PIXELS * GRID[1]
PANEL = ("paint", "trim", "plate", "lamps")
ALLOWED = {
    "none": CLASSES,
    "bumper": PANEL,
    "door": ("paint", "glass", "trim"),
    "trunk": PANEL,
    "tailgate": PANEL,
    "hood": ("paint", "trim"),
    "mirror": ("paint", "glass", "trim"),
    "glass": ("glass",),
    "light": ("lamps",),
    "wheel": ("wheels",),
}
ON_CAR = torch.tensor([name in CAR for name in CLASSES])
OUTLINE_ERROR, UNOUTLINED_REACH = 5, 61  # kernels, in pixels
STEPS, BATCH = 500, 1024


def picture_of(photo: CarPhoto) -> Tensor:
    return resize(to_tensor(Image.fromarray(photo.pixels)), SIZE)


def teach(photos: Sequence[CarPhoto], features: Tensor) -> list[Tensor]:
    """Each photo's shares (1, classes, *SIZE). `features` is (photos, *GRID, channels)."""
    torch.manual_seed(0)
    allowed = [_allowed(photo) for photo in photos]
    known = (
        torch.cat([resize(each.float(), GRID) > 0.2 for each in allowed]).permute(0, 2, 3, 1).flatten(0, 2)
    )
    outlined = (~known.all(1)).nonzero()[:, 0]
    lessons = [_seeds(photos), (outlined, known[outlined])]
    classifier, patches, regions = _fit(features, lessons), [], []
    for index, photo in enumerate(photos):
        if vivid_paint(picture := picture_of(photo)) is not None:
            prior = _prior(classifier, features[index], allowed[index])
            sureness, region = resize(_with_colour(picture, prior), GRID).flatten(2)[0].max(0)
            patches.append(index * len(region) + (sureness > 0.6).nonzero()[:, 0])
            regions.append(F.one_hot(region[sureness > 0.6], len(CLASSES)).bool())
    classifier = _fit(features, [*lessons, *[(torch.cat(patches), torch.cat(regions))] * 3])
    return [
        _with_edges(picture_of(photo), _prior(classifier, patches, limits)).half()
        for photo, patches, limits in zip(photos, features, allowed, strict=True)
    ]


def _allowed(photo: CarPhoto) -> Tensor:
    """(1, classes, *SIZE): which regions each pixel may be."""
    if photo.parts is None:
        return torch.ones(1, 1, 1, 1, dtype=torch.bool).expand(1, len(CLASSES), *SIZE)
    table = np.array([[name in ALLOWED[part] for name in CLASSES] for part in PARTS], np.uint8)
    parts = cv2.resize(photo.parts, SIZE[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    hull = cv2.fillConvexPoly(np.zeros_like(parts), cv2.convexHull(cv2.findNonZero(parts)), (1,))
    near = cv2.dilate(hull, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (UNOUTLINED_REACH,) * 2))
    planes = [cv2.dilate(column[parts], np.ones((OUTLINE_ERROR,) * 2, np.uint8)) for column in table.T]
    return (torch.from_numpy(np.stack(planes)) > 0)[None] & (
        torch.from_numpy(near > 0) | ~ON_CAR[:, None, None]
    )


def _seeds(photos: Sequence[CarPhoto]) -> tuple[Tensor, Tensor]:
    first = {photo.name: index * GRID[0] * GRID[1] for index, photo in enumerate(photos)}
    patches, regions = torch.tensor(
        [
            (first[name] + patch, CLASSES.index(region))
            for region, named in json.loads(SEEDS.read_text()).items()
            for name in named.keys() & first.keys()
            for patch in named[name]
        ]
    ).T
    order = patches.argsort(stable=True)
    return patches[order], F.one_hot(regions[order], len(CLASSES)).bool()


def _fit(features: Tensor, lessons: Sequence[tuple[Tensor, Tensor]]) -> nn.Module:
    """A lesson is some patches' numbers, and which regions each of them may be."""
    classifier = nn.Sequential(
        nn.Linear(CHANNELS, 96), nn.GELU(), nn.Dropout(0.3), nn.Linear(96, len(CLASSES))
    )
    optimiser = torch.optim.AdamW(classifier.parameters(), weight_decay=1, fused=True)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = 2e-3 * (1 - step / STEPS)
        chosen = [torch.randint(len(patches), (BATCH // len(lessons),)) for patches, _ in lessons]
        patches, allowed = (
            torch.cat([x[i] for x, i in zip(column, chosen, strict=True)])
            for column in zip(*lessons, strict=True)
        )
        with quick_precision(features.device):
            shares = classifier(features.flatten(0, 2)[patches].float()).float().softmax(1)
        optimiser.zero_grad()
        # A tenth of the lessons may be wrong.
        (-((shares * allowed).sum(1) + 0.1).log()).mean().backward()
        optimiser.step()
    return classifier.eval().requires_grad_(False)


def _prior(classifier: nn.Module, patches: Tensor, allowed: Tensor) -> Tensor:
    shares = (classifier(patches.float()) / 2).softmax(2).permute(2, 0, 1)[None].contiguous()
    return F.normalize(resize(shares, SIZE) * allowed + 1e-9, p=1)


def _with_colour(picture: Tensor, prior: Tensor) -> Tensor:
    shares = prior
    for _ in range(2):
        evidence = colour_evidence(picture, shares[:, PAINT : PAINT + 1])
        shares = prior.clone()
        shares[:, PAINT] *= evidence[:, 0].clamp_max(2.5).exp()
        shares = F.normalize(shares, p=1)
    return shares


def _with_edges(picture: Tensor, prior: Tensor) -> Tensor:
    shares = _with_colour(picture, prior)
    return F.normalize(guided_filter(shares, picture, 1.5) * shares.sqrt() + 1e-9, p=1)
