"""Model-labelled regions for the segmenter to learn from.

A small classifier reads DINOv2's patch features. It is fitted to `seeds.json`: patches of the training portraits, from
clusters that a model named. The pictures' own edges then sharpen its answer, the portraits' person masks give the
outline, and dlib's landmarks the eyes and lips.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import tqdm

from styleflow_core.plugin import build_backbone, guided_filter, resize, to_tensor
from styleflow_faces.regions import CLASSES

BACKBONE, PATCH = "vit_small_patch14_dinov2.lvd142m", 14
SEEDS = Path(__file__).with_name("seeds.json")
"""For each class and portrait, patch numbers in a grid of 27 across and 36 down."""
SEED_GRID = 36, 27
SEEDED = ("front", "clothes", "neck", "hat", "hair", "ears", "face", "beard", "glasses", "sunglasses")
LANDMARKS = (("eyes", 36, 42), ("eyes", 42, 48), ("lips", 48, 60), ("mouth", 60, 68))


@torch.no_grad()
def patch_features(files: Sequence[Path], grid: tuple[int, int]) -> Tensor:
    """(N, rows, columns, channels)."""
    size = PATCH * grid[0], PATCH * grid[1]
    backbone = build_backbone(BACKBONE, size, pretrained=True).eval().bfloat16()
    maps = (backbone(resize(to_tensor(Image.open(f)), size).bfloat16())[-1] for f in tqdm(files, "features"))
    return torch.cat([F.layer_norm(x.float().permute(0, 2, 3, 1), [x.shape[1]]).half() for x in maps])


def person_mask(portrait: Path) -> Tensor:
    return (to_tensor(Image.open(portrait.with_suffix(".mask.png")))[:, :1] > -1).float()


def fit_classifier(portraits: Sequence[Path], features: Tensor) -> nn.Module:
    """From features to logits: first of "person", then of each of `SEEDED`."""
    torch.manual_seed(0)
    number = {file.stem: index for index, file in enumerate(portraits)}
    pictures, patches, labels = torch.tensor(
        [
            (number[name], patch, SEEDED.index(region))
            for region, named in json.loads(SEEDS.read_text()).items()
            for name, patches in named.items()
            for patch in patches
        ]
    ).T
    seeds, everything = features.flatten(1, 2)[pictures, patches].float(), features.flatten(0, 2)
    persons = torch.cat([resize(person_mask(file), SEED_GRID).flatten() for file in portraits])
    outline = nn.Sequential(nn.Linear(seeds.shape[1], 128), nn.GELU(), nn.Linear(128, 1))
    parts = nn.Linear(seeds.shape[1], len(SEEDED))
    optimiser = torch.optim.AdamW([*outline.parameters(), *parts.parameters()], 2e-3, weight_decay=0.5)
    for _ in range(900):
        chosen, some = torch.randint(len(everything), (2048,)), torch.randint(len(seeds), (1024,))
        optimiser.zero_grad()
        F.cross_entropy(parts(F.dropout(seeds[some], 0.2)), labels[some]).backward()
        F.binary_cross_entropy_with_logits(
            outline(everything[chosen].float())[:, 0], persons[chosen]
        ).backward()
        optimiser.step()
    return nn.ModuleList([outline, parts]).requires_grad_(False)


def label(
    picture: Tensor, features: Tensor, classifier: nn.Module, mask: Tensor | None, points: np.ndarray
) -> np.ndarray:
    """Each pixel's number in `CLASSES`. `points` are dlib's landmarks."""
    size = picture.shape[2], picture.shape[3]
    half = size[0] // 2, size[1] // 2
    outline, parts = (head(features.float()).permute(2, 0, 1)[None] for head in classifier.children())
    anyone = resize(outline.sigmoid(), half)
    person = anyone if mask is None else resize(mask, half)
    prior = torch.cat([1 - person, person * resize(parts.softmax(1), half)], 1)
    present = (prior.amax((0, 2, 3)) > 0.4).nonzero()[:, 0]
    shares = prior = prior[:, present]
    for _ in range(3):
        sharper = guided_filter(shares, resize(picture, half), half[0] / len(features) / 2) ** 3
        shares = F.normalize(sharper * prior.sqrt() + 1e-9, p=1)
    names = np.array(["background", *SEEDED])
    seeded = present[resize(shares, size)[0].permute(1, 2, 0).contiguous().argmax(2)].numpy()
    numbers = np.array([CLASSES.index(name.removeprefix("sun")) for name in names], np.uint8)[seeded]

    neighbour = resize(anyone * (F.max_pool2d(person, (1, 15), 1, (0, 7)) == 0), size)[0, 0].numpy() > 0.9
    numbers[neighbour & (names[seeded] == "background")] = CLASSES.index("others")
    return with_landmarks(numbers, points, is_shaded=names[seeded] == "sunglasses")


def with_landmarks(numbers: np.ndarray, points: np.ndarray, is_shaded: np.ndarray) -> np.ndarray:
    """The jaw, eyes and lips are drawn in."""
    size, numbers = (numbers.shape[0], numbers.shape[1]), numbers.copy()
    numbers[_inside(points[:17], size) & (numbers == CLASSES.index("neck"))] = CLASSES.index("face")
    visible = (
        np.isin(numbers, [CLASSES.index(name) for name in ("face", "neck", "beard", "glasses")]) & ~is_shaded
    )
    for name, first, last in LANDMARKS:
        if name != "mouth" or abs(points[62] - points[66]) > 0.06 * abs(points[48] - points[54]):
            numbers[_inside(points[first:last], size) & visible] = CLASSES.index(name)
    return numbers


def _inside(outline: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    canvas = Image.new("1", size[::-1])
    ImageDraw.Draw(canvas).polygon([(point.real - 0.5, point.imag - 0.5) for point in outline], 1)
    return np.asarray(canvas)
